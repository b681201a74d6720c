// Package feature names the annotators' features by hash and looks up their
// weights. Hashes in place of strings, and integers in place of floats, make
// annotation fast and its result the same on every processor.
package feature

import (
	"math/bits"
	"unicode"
	"unicode/utf8"
)

// Key is the hash of a feature or of one of its parts. Models store keys, so
// they must be rebuilt if a function in this file changes. That is also why the
// annotators do not share the hash of the CRF or of the recipes.
type Key uint32

// The parameters of the FNV-1a hash. The stored weights need it applied to whole
// code points, which hash/fnv cannot do.
const (
	basis Key = 2166136261
	prime Key = 16777619
)

func (k Key) add(r rune) Key { return (k ^ Key(r)) * prime }

// With returns the key of the conjunction of k and other.
func (k Key) With(other Key) Key {
	hi, lo := bits.Mul64((uint64(k)<<32|uint64(other))^0xa0761d6478bd642f, 0xe7037ed1a0b428db)
	return Key((hi ^ lo) >> 16)
}

// Of returns the key of s as it is.
func Of(s string) Key {
	k := basis
	for i := range len(s) {
		k = k.add(rune(s[i]))
	}
	return k
}

// Flag returns the key of a truth value.
func Flag(b bool) Key {
	if b {
		return 1
	}
	return 0
}

// Form returns the key of a word in lower case with each run of digits as one 0.
func Form(word string) Key {
	k, last := basis, rune(0)
	for _, r := range word {
		switch {
		case r >= 'a' && r <= 'z':
		case r >= '0' && r <= '9':
			if r = '0'; last == '0' {
				continue
			}
		default:
			r = unicode.ToLower(r)
		}
		k, last = k.add(r), r
	}
	return k
}

// Prefix returns the Form of the first n characters of word.
func Prefix(word string, n int) Key { return Form(FirstRunes(word, n)) }

// FirstRunes returns the first n characters of word, or all if it has fewer.
func FirstRunes(word string, n int) string {
	for i := range word {
		if n == 0 {
			return word[:i]
		}
		n--
	}
	return word
}

// Suffix returns the Form of the last n characters of word.
func Suffix(word string, n int) Key { return Form(LastRunes(word, n)) }

// LastRunes returns the last n characters of word, or all if it has fewer.
func LastRunes(word string, n int) string {
	start := len(word)
	for ; n > 0 && start > 0; n-- {
		_, size := utf8.DecodeLastRuneInString(word[:start])
		start -= size
	}
	return word[start:]
}

// Shape returns the key of a word's pattern of character classes, with no
// class more than twice running: "TiO2" is XxX0, and "Smith" is Xxx.
func Shape(word string) Key {
	k := basis
	var last, beforeLast rune
	for _, r := range word {
		class := classOf(r)
		if class != last || class != beforeLast {
			k = k.add(class)
		}
		last, beforeLast = class, last
	}
	return k
}

func classOf(r rune) rune {
	switch {
	case r > unicode.MaxASCII && unicode.Is(unicode.Greek, r):
		return 'α'
	case unicode.IsUpper(r):
		return 'X'
	case unicode.IsLetter(r):
		return 'x'
	case unicode.IsNumber(r):
		return '0'
	case unicode.IsSymbol(r): // the treebanks hold few of the many operators
		return '='
	}
	return r
}

// Number mixes into each key its place in the list and the list's group, so that
// equal keys of different features get different weights.
func Number(group int, keys []Key) []Key {
	for i, k := range keys {
		keys[i] = k.With(Key(group<<8 | i))
	}
	return keys
}
