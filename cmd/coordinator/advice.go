package main

import "keymill/internal/doc"

// advice says which flag changes each setting.
var advice = map[doc.Setting]string{
	doc.SettingEncoding: "name the file's encoding with --encoding, such as --encoding windows-1252 or utf-16le",
	doc.SettingFields:   "name the field to read with --title-field, --abstract-field or --text-field",
	doc.SettingKeys:     "give --keys",
	doc.SettingCutoff:   "-f sets the cutoff",
	doc.SettingInclude:  "choose one, as with --include '*.xml'",
	doc.SettingPrune:    "name their inputs too if they still exist, remove them with --prune, or choose a new --out",

	doc.SettingRequesterPays: "if the bucket charges its readers, as arXiv's does, accept that with --requester-pays",
}

// withAdvice adds to a message how to change the setting that may fix it.
func withAdvice(message string, s doc.Setting) string {
	if how, known := advice[s]; known {
		return message + "; " + how
	}
	return message
}

// describeFailure names a failed document, its cause, and the flag that may help.
func describeFailure(f doc.Failure) string {
	return f.Source + ": " + withAdvice(f.Cause, f.Setting)
}
