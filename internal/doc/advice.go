package doc

import "errors"

// Setting names an option that may fix an error. The command line, the page and Python
// each spell an option in their own way, so an error names none, and they add the advice.
type Setting string

// The settings that errors point to.
const (
	SettingEncoding Setting = "encoding" // the encoding of text files
	SettingFields   Setting = "fields"   // which fields of a record hold its text
	SettingKeys     Setting = "keys"     // where the gold keyphrases are
	SettingCutoff   Setting = "cutoff"   // how often an attribute must occur
	SettingInclude  Setting = "include"  // which files of the inputs are read
	SettingPrune    Setting = "prune"    // whether a folder of results may lose records

	SettingRequesterPays Setting = "requester-pays" // whether the user pays for reading a bucket
)

type advisedError struct {
	error
	setting Setting
}

func (e advisedError) Unwrap() error { return e.error }

// Advise marks err as one that the setting may fix. Its text stays the same.
func Advise(err error, s Setting) error { return advisedError{err, s} }

// SettingOf returns the setting that may fix err, or "" if there is none.
func SettingOf(err error) Setting {
	advised, _ := errors.AsType[advisedError](err)
	return advised.setting
}
