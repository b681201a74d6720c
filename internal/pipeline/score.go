package pipeline

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"keymill/internal/eval"
	"keymill/internal/format/keys"
	"keymill/internal/source"
)

// The errors of a Scoring whose number of gold paths does not suit the predictions.
var (
	ErrNoGold      = errors.New("only the columns that tag writes hold their own gold labels")
	ErrSeveralGold = errors.New("the columns that tag writes are compared row by row")
)

// Scoring is a request to score predictions against gold labels. It needs no job.
type Scoring struct {
	// Gold and Predicted are paths, and List lists the documents in Gold.
	Gold      []string
	Predicted string
	List      Lister
	Encoding  string
	KeyForm   keys.Form
	OtherIDs  eval.OtherIDs
	Observe   eval.Observer
	// Read is filled in with the gold documents and labels that could not be read.
	Read Read
}

// GoldNames lists the gold paths, for messages.
func (s *Scoring) GoldNames() string { return strings.Join(s.Gold, ", ") }

// Run chooses the task by what the predictions are.
func (s *Scoring) Run(ctx context.Context) (*eval.Report, error) {
	pred := eval.NewPredictions()
	defer pred.Close()
	var err error
	if info, statErr := os.Stat(s.Predicted); statErr == nil && info.IsDir() || strings.EqualFold(filepath.Ext(s.Predicted), ".ann") {
		err = pred.AddFolder(ctx, s.Predicted)
	} else {
		file, name, openErr := source.OpenInput(s.Predicted)
		if openErr != nil {
			return nil, openErr
		}
		defer file.Close()
		in := bufio.NewReader(file)
		if err = pred.AddFile(name, in); errors.Is(err, eval.ErrColumns) {
			return s.scoreTags(eval.Columns{Name: name, Reader: in, Encoding: s.Encoding})
		}
	}
	switch {
	case err != nil:
		return nil, err
	case pred.Len() == 0:
		return nil, fmt.Errorf("%s holds no predictions: neither .ann files nor JSON Lines records", s.Predicted)
	case len(s.Gold) == 0:
		return nil, ErrNoGold
	}
	report, err := s.scoreRecords(ctx, pred)
	if err == nil && len(report.Missing) == len(report.Documents) {
		err = fmt.Errorf("no document is in both: %s has IDs such as %q, and %s such as %q", s.GoldNames(), report.Missing[0], s.Predicted, pred.FirstID())
	}
	return report, err
}

func (s *Scoring) scoreTags(pred eval.Columns) (*eval.Report, error) {
	if len(s.Gold) > 1 {
		return nil, ErrSeveralGold
	}
	gold := cmp.Or(s.Gold...)
	goldInfo, _ := os.Stat(gold)
	predInfo, _ := os.Stat(s.Predicted)
	if gold == "" || os.SameFile(goldInfo, predInfo) {
		return eval.Tags(nil, pred, s.Observe)
	}
	file, name, err := source.OpenInput(gold)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	report, err := eval.Tags(&eval.Columns{Name: name, Reader: file, Encoding: s.Encoding}, pred, s.Observe)
	if err != nil {
		return nil, fmt.Errorf("%s is not JSON Lines, so it was read as the columns that tag writes: %w", pred.Name, err)
	}
	return report, nil
}

func (s *Scoring) scoreRecords(ctx context.Context, pred *eval.Predictions) (report *eval.Report, err error) {
	if !pred.Ranked || pred.Mentions {
		matcher := eval.NewMatcher(pred, s.Observe)
		matcher.Accept(s.OtherIDs)
		if s.Read, err = s.eachGoldRecord(ctx, matcher.Add); err == nil {
			return matcher.Report(), nil
		}
	}
	set, keysErr := s.readKeys()
	holdsKeys := keysErr == nil && pred.Matches(set)
	switch {
	case err != nil && !holdsKeys:
		return nil, err
	case pred.Mentions && !pred.Ranked:
		return nil, fmt.Errorf("%s holds mentions and %s holds keys: give labelled spans as the gold, or the JSON Lines of a ranked model as the predictions", s.Predicted, s.GoldNames())
	case !holdsKeys && s.KeyForm == keys.Form{}: // the keys may be the papers' own, as for train
		if own, read, err := s.ownKeys(ctx); err == nil {
			set, s.Read, keysErr = own, read, nil
		}
	}
	if keysErr != nil {
		return nil, fmt.Errorf("%s holds ranked keyphrases, so the gold must be keys, or papers with keywords: %w", s.Predicted, keysErr)
	}
	return pred.Keyphrases(set, s.Observe)
}

// readKeys joins the keys of every gold path.
func (s *Scoring) readKeys() (*keys.Set, error) {
	var entries []keys.Entry
	for _, path := range s.Gold {
		set, err := keys.Read(path, s.Encoding, s.KeyForm)
		if err != nil || len(s.Gold) == 1 {
			return set, err
		}
		entries = append(entries, set.Entries...)
	}
	return keys.NewSet(entries), nil
}
