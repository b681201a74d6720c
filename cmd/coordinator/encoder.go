package main

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/spf13/pflag"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"keymill/internal/model/modelstore"
	"keymill/internal/nlp/encoder"
	"keymill/internal/pipeline"
	"keymill/internal/store"
)

// encoderFlags are train's choice of a pretrained encoder.
type encoderFlags struct {
	name   string
	layers int
}

func (f *encoderFlags) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&f.name, "encoder", "", "use the vectors of a BERT- or RoBERTa-style model: its name on Hugging Face, or its `FOLDER`")
	flags.IntVar(&f.layers, "encoder-layers", 0, fmt.Sprintf("run the encoder's first `N` layers (default: %d, or all if it has fewer)", encoder.UsualLayers))
}

// check also sets the default number of layers. The flag's 0 cannot stand for it, since 0 is a valid choice.
func (f *encoderFlags) check(flags *pflag.FlagSet) error {
	switch given := flags.Changed("encoder-layers"); {
	case f.name == "" && flags.Changed("encoder"):
		return usagef("--encoder needs a name or a folder")
	case given && f.name == "":
		return usagef("--encoder-layers needs --encoder")
	case f.layers < 0:
		return usagef("--encoder-layers must not be negative")
	case !given:
		f.layers = encoder.DefaultLayers
	}
	return nil
}

// apply puts the encoder, if there is one, into the store and into t's settings.
func (f *encoderFlags) apply(ctx context.Context, a *app, s store.Store, t *pipeline.Training) error {
	if f.name == "" {
		return nil
	} else if t.Recipe.OpenWithEncoder == nil {
		return usagef("the recipe %s takes no --encoder; scienceie and keyphrases do", t.Recipe.Name)
	}
	ref, err := modelstore.ImportEncoder(ctx, s, f.name, f.layers, a.hub())
	t.Settings.Encoder = &ref
	return err
}

// hub may download, so it is only for an encoder or a model that the user named.
func (a *app) hub() encoder.Hub { return encoder.Hub{Download: true, Progress: a.showDownload} }

// smallDownload is the size below which a file is not worth a line.
const smallDownload = 100_000

// showDownload draws a bar on a terminal, and otherwise writes one line.
func (a *app) showDownload(file string, size int64, body io.Reader) io.ReadCloser {
	if size < smallDownload {
		return io.NopCloser(body)
	}
	a.tell("downloading %s (%s)", file, byteSize(int(size)))
	if !isTerminal(os.Stderr) || os.Getenv("TERM") == "dumb" {
		return io.NopCloser(body)
	}
	bars := mpb.New(mpb.WithOutput(os.Stderr), mpb.WithWidth(40))
	bar := bars.AddBar(size, mpb.BarRemoveOnComplete(), mpb.AppendDecorators(decor.CountersKiloByte("% .0f of % .0f")))
	return downloadBar{body, bars, bar}
}

type downloadBar struct {
	body io.Reader
	bars *mpb.Progress
	bar  *mpb.Bar
}

func (d downloadBar) Read(p []byte) (int, error) {
	n, err := d.body.Read(p)
	d.bar.IncrBy(n)
	return n, err
}

func (d downloadBar) Close() error {
	d.bar.Abort(true)
	d.bars.Wait()
	return nil
}
