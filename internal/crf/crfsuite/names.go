package crfsuite

import (
	"encoding/binary"
	"math/bits"
)

// A list of names is a "constant quark database". Offsets count from its start.
//
//	"CQDB", size, flags, byte order mark, number of names, offset of the list
//	256 hash tables: the offset of each, and its number of buckets
//	a record for each name: its ID, its length with a NUL, the name, a NUL
//	the buckets: a hash and the offset of a record, or zeros
//	the list: the offset of each ID's record
const (
	namesMagic      = "CQDB"
	namesByteOrder  = 0x62445371
	namesHeaderSize = 24
	hashTables      = 256
)

func appendNames(file []byte, names []string) []byte {
	type bucket struct{ hash, record int }
	start := len(file)
	file = append(file, make([]byte, namesHeaderSize+8*hashTables)...)
	var tables [hashTables][]bucket
	records := make([]int, len(names))
	for id, name := range names {
		records[id] = len(file) - start
		file = append(append(appendNumbers(file, id, len(name)+1), name...), 0)
		hash := int(lookup3(file[len(file)-len(name)-1:]))
		tables[hash%hashTables] = append(tables[hash%hashTables], bucket{hash, records[id]})
	}
	for i, table := range tables {
		if len(table) == 0 {
			continue
		}
		buckets := make([]bucket, 2*len(table))
		for _, b := range table {
			k := b.hash / hashTables % len(buckets)
			for buckets[k].record != 0 {
				k = (k + 1) % len(buckets)
			}
			buckets[k] = b
		}
		putNumbers(file[start+namesHeaderSize+8*i:], len(file)-start, len(buckets))
		for _, b := range buckets {
			file = appendNumbers(file, b.hash, b.record)
		}
	}
	list := 0
	if len(names) > 0 {
		list = len(file) - start
	}
	file = appendNumbers(file, records...)
	copy(file[start:], namesMagic)
	putNumbers(file[start+4:], len(file)-start, 0, namesByteOrder, len(names), list)
	return file
}

// names reads a list of n names, and puts a prefix before each.
func (r *reader) names(start, n int, prefix string) []string {
	if !r.require(r.text(start, 4) == namesMagic && r.number(start+12) == namesByteOrder && n <= len(r.data)/12) {
		return nil
	}
	names, list, seen := make([]string, n), start+r.number(start+20), make(map[string]bool, n)
	for id, unread := 0, len(r.data); id < n; id++ {
		record := start + r.number(list+4*id)
		length := r.number(record + 4)
		if unread -= length; !r.require(r.number(record) == id && length > 0 && unread > 0 && r.text(record+7+length, 1) == "\x00") {
			return nil
		}
		names[id] = prefix + r.text(record+8, length-1)
		if seen[names[id]] = true; !r.require(len(seen) == id+1) {
			return nil
		}
	}
	return names
}

// lookup3 is Bob Jenkins's hash "hashlittle" with a seed of 0, for a key that is not empty.
func lookup3(key []byte) uint32 {
	seed := 0xdeadbeef + uint32(len(key))
	v := [3]uint32{seed, seed, seed}
	for {
		var block [12]byte
		key = key[copy(block[:], key):]
		for i := range v {
			v[i] += binary.LittleEndian.Uint32(block[4*i:])
		}
		if len(key) == 0 {
			break
		}
		for i, rotation := range [...]int{4, 6, 8, 16, 19, 4} {
			x, y, z := &v[i%3], &v[(i+1)%3], &v[(i+2)%3]
			*x = (*x - *z) ^ bits.RotateLeft32(*z, rotation)
			*z += *y
		}
	}
	for i, rotation := range [...]int{14, 11, 25, 16, 4, 14, 24} {
		x, y := &v[(i+2)%3], v[(i+1)%3]
		*x = (*x ^ y) - bits.RotateLeft32(y, rotation)
	}
	return v[2]
}
