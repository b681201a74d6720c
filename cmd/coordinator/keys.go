package main

import (
	"errors"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/spf13/pflag"

	"keymill/internal/format/keys"
)

// addKeyFlags adds the flags that state the form of a key file.
func addKeyFlags(flags *pflag.FlagSet, form *keys.Form) {
	flags.Func("key-separator", "the `CHAR` that parts the keys in a cell or line of a key file, or \"tab\" (default: guessed)", func(char string) error {
		if char == `\t` || strings.EqualFold(char, "tab") {
			char = "\t"
		} else if char == `\n` {
			char = "\n"
		}
		if form.Separator = char; utf8.RuneCountInString(char) != 1 {
			return errors.New("give one character, such as ';'")
		}
		return nil
	})
	flags.BoolFunc("keys-stemmed", "the keys are Porter stems already; --keys-stemmed=false says they are not (default: guessed)", func(value string) error {
		stemmed, err := strconv.ParseBool(value)
		form.Stemmed = &stemmed
		return err
	})
}
