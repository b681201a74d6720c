// Package weights writes the tables that feature.Decode reads.
package weights

import (
	"encoding/binary"
	"maps"
	"slices"
	"strings"

	"keymill/internal/nlp/feature"
)

// Encode serialises rows of one weight a label, leaving out the zeros.
func Encode(labels []string, rows map[feature.Key][]int8) []byte {
	data := []byte(feature.Header + strings.Join(labels, " ") + "\n")
	for _, key := range slices.Sorted(maps.Keys(rows)) {
		var pairs []byte
		for label, weight := range rows[key] {
			if weight != 0 {
				pairs = append(pairs, byte(label), byte(weight))
			}
		}
		if len(pairs) > 0 {
			data = binary.LittleEndian.AppendUint32(data, uint32(key))
			data = append(append(data, byte(len(pairs)/2)), pairs...)
		}
	}
	return data
}
