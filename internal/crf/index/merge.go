package index

// Merger adds up one partition's counts from all shards. Its zero value is ready.
type Merger struct {
	names     names
	tallies   []tally
	nameTable nameTable
}

// Add takes in one shard's part. The order of shards changes the order within
// Bytes, but not the Index.
func (m *Merger) Add(part []byte) error {
	if m.nameTable.slots == nil {
		room := len(part)/tallyBytes + 1
		m.nameTable, m.tallies = newNameTable(room), make([]tally, 0, room)
		m.names = names{make([]byte, 0, len(part)), make([]uint64, 0, room)}
	}
	names, hashes, tallies := make([][]byte, 0, lookahead), make([]uint64, 0, lookahead), make([]tally, 0, lookahead)
	flush := func() {
		m.nameTable.prefetch(&m.names, hashes)
		for i, name := range names {
			m.add(name, hashes[i], tallies[i])
		}
		names, hashes, tallies = names[:0], hashes[:0], tallies[:0]
	}
	defer flush()
	return readTallies(part, func(name []byte, t tally) {
		names, hashes, tallies = append(names, name), append(hashes, m.nameTable.hash(name)), append(tallies, t)
		if len(names) == lookahead {
			flush()
		}
	})
}

func (m *Merger) add(name []byte, hash uint64, t tally) {
	if a := m.nameTable.find(&m.names, name, hash); a >= 0 {
		old := &m.tallies[a]
		*old = tally{old.count + t.count, old.signature + t.signature, min(old.first, t.first)}
		return
	}
	m.nameTable.insert(len(m.tallies), hash)
	m.names.append(name)
	m.tallies = append(grown(m.tallies, 1), t)
}

// Memory returns the bytes that the Merger holds.
func (m *Merger) Memory() int64 {
	return int64(cap(m.names.text) + 8*cap(m.names.ends) + 24*cap(m.tallies) + 8*len(m.nameTable.slots))
}

// Bytes returns the partition: the attributes seen at least cutoff times.
func (m *Merger) Bytes(cutoff int) []byte {
	part := countsFormat.Start((len(m.names.text) + tallyBytes*len(m.tallies)) / max(1, cutoff))
	for a, t := range m.tallies {
		if t.count >= cutoff {
			part = appendTally(part, m.names.at(a), t)
		}
	}
	return part
}
