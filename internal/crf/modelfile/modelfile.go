// Package modelfile tells apart the model files of CRF++, CRFsuite and Wapiti.
package modelfile

import (
	"errors"
	"fmt"
	"io"
	"os"

	"keymill/internal/crf"
	"keymill/internal/crf/crfpp"
	"keymill/internal/crf/crfsuite"
	"keymill/internal/crf/wapiti"
)

// IsModel reports whether a file starts as a model of one of the three programs.
func IsModel(head []byte) bool {
	return crfsuite.IsModel(head) || wapiti.IsModel(head) || crfpp.IsModel(head)
}

// Read reads a model of any of the three programs.
func Read(path string) (model *crf.Model, err error) {
	file, err := os.ReadFile(path)
	switch {
	case err != nil:
		return nil, err
	case crfsuite.IsModel(file):
		model, err = crfsuite.Unmarshal(file)
	case wapiti.IsModel(file):
		model, err = wapiti.Read(file)
	default:
		if model, err = crfpp.Read(path, file); !errors.Is(err, crfpp.ErrNotModel) {
			return model, err // which names the file already
		}
		err = errors.New("not a model of CRF++, Wapiti or CRFsuite")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return model, nil
}

// Write writes a model in the format of the program whose kind it is.
func Write(w io.Writer, model *crf.Model) error {
	switch {
	case model.Template.IsWapiti():
		return wapiti.Write(w, model)
	case !model.Items:
		return crfpp.Write(w, model)
	}
	file, err := crfsuite.Marshal(model)
	if err == nil {
		_, err = w.Write(file)
	}
	return err
}
