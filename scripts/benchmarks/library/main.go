// Command library extracts from JSON Lines through the Go library, for scripts/bench.
//
//	library MODEL FILE
package main

import (
	"bufio"
	"context"
	"encoding/json"
	"log"
	"os"

	"keymill"
)

func main() {
	if err := run(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func run(model, path string) error {
	m, err := keymill.Open(model)
	if err != nil {
		return err
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	out := bufio.NewWriter(os.Stdout)
	for in := json.NewDecoder(file); in.More(); {
		var d keymill.Document
		if err := in.Decode(&d); err != nil {
			return err
		}
		record, err := m.Extract(context.Background(), d)
		if err != nil {
			return err
		}
		if err := json.NewEncoder(out).Encode(record); err != nil {
			return err
		}
	}
	return out.Flush()
}
