package doc

import (
	"bytes"
	"encoding/gob"
	"fmt"
)

// codecVersion is the first byte of an encoded shard of documents.
const codecVersion = 1

// Encode serialises a shard of documents.
func Encode(docs []*Document) ([]byte, error) {
	buf := bytes.NewBuffer([]byte{codecVersion})
	if err := gob.NewEncoder(buf).Encode(docs); err != nil {
		return nil, fmt.Errorf("encode documents: %w", err)
	}
	return buf.Bytes(), nil
}

// Decode reads what Encode wrote.
func Decode(data []byte) ([]*Document, error) {
	if len(data) == 0 || data[0] != codecVersion {
		return nil, fmt.Errorf("decode documents: not format version %d", codecVersion)
	}
	var docs []*Document
	if err := gob.NewDecoder(bytes.NewReader(data[1:])).Decode(&docs); err != nil {
		return nil, fmt.Errorf("decode documents: %w", err)
	}
	return docs, nil
}
