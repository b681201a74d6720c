// Package envflag reads flags from their KEYMILL_* variables, and checks that none is given twice.
package envflag

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"
)

// Fill gives each flag that was left out the value of its variable: --store has
// KEYMILL_STORE. Switches, such as --version, have none.
func Fill(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(f *pflag.Flag) {
		name := "KEYMILL_" + strings.ToUpper(f.Name)
		if value := os.Getenv(name); value != "" && !f.Changed && f.Value.Type() != "bool" && f.Value.Set(value) != nil {
			err = fmt.Errorf("%s=%q is not a valid value of --%s", name, value, f.Name)
		}
	})
	return err
}

// CheckRepeats refuses a command line that gives different values to a flag which
// takes one, since all but the last would be dropped. The flags must have been parsed.
//
// A flag of one letter is CRF++'s or Wapiti's, and scripts for those rely on the
// last value winning. For such a flag it does, and there is a note for the user.
func CheckRepeats(flags *pflag.FlagSet, args []string) (notes []string, err error) {
	again := pflag.NewFlagSet("", pflag.ContinueOnError)
	again.AddFlagSet(flags)
	again.ParseErrorsAllowlist.UnknownFlags = true
	values := map[string]string{}
	_ = again.ParseAll(args, func(f *pflag.Flag, value string) error { // the first parsing has reported any fault
		earlier, repeated := values[f.Name]
		values[f.Name] = value
		switch _, isList := f.Value.(pflag.SliceValue); {
		case isList || !repeated || earlier == value:
		case f.Shorthand != "":
			notes = append(notes, fmt.Sprintf("-%s is given twice: %s takes the place of %s", f.Shorthand, value, earlier))
		default: // a value may hold a password
			err = fmt.Errorf("--%s is given twice, and takes only one value", f.Name)
		}
		return nil
	})
	return notes, err
}
