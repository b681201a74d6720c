package main

import "os"

// refuseOverwrite is an error if the file that a command is to write is one that
// it reads. An input of "-" is standard input.
func refuseOverwrite(output string, inputs ...string) error {
	existing, _ := os.Stat(output) // nil if it is new
	for _, input := range inputs {
		info, err := os.Stat(input)
		if input == "-" {
			info, err = os.Stdin.Stat()
		}
		if err == nil && info.Mode().IsRegular() && os.SameFile(info, existing) {
			return usagef("the output %s is also an input: name another file", output)
		}
	}
	return nil
}

func isSameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
