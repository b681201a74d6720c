package python

import (
	"errors"
	"io/fs"

	"keymill/internal/doc"
	"keymill/internal/store/registry"
)

// badInput marks an error that Python raises as a ValueError.
type badInput struct{ error }

func (e badInput) Unwrap() error { return e.error }

// kindOf chooses the class of an error's exception.
func kindOf(err error) string {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, registry.ErrNotFound) {
		return "not found"
	}
	if _, ok := errors.AsType[badInput](err); ok {
		return "input"
	}
	return "other"
}

// explain adds to an error the argument that may fix it.
func explain(err error) string {
	switch doc.SettingOf(err) {
	case doc.SettingEncoding:
		return err.Error() + `; name the file's encoding, such as encoding="windows-1252"`
	case doc.SettingFields:
		return err.Error() + `; keymill reads the fields "title", "abstract" and "text"`
	default:
		return err.Error()
	}
}
