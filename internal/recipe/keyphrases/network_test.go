package keyphrases

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"keymill/internal/doc"
	"keymill/internal/nn"
)

// exampleOf returns a labelled text with random vectors from an encoder of the given width.
func exampleOf(t *testing.T, width int) (*describer, *example) {
	t.Helper()
	d := describerOf(t, "Search and rescue robots map ruins. We test rescue robots in smoke, and in dust.")
	l := d.label([]doc.Key{{Variants: []string{"rescue robot"}}, {Variants: []string{"smoke"}}})
	d.describe()
	d.sample.encoded = make([]byte, 6*width) // the later tokens have none
	_, _ = rand.NewChaCha8([32]byte{}).Read(d.sample.encoded)
	return d, view{describer: d, document: &doc.Document{}, keys: l.keys}.example(nil)
}

func TestANetworkThatGainsAnEncoderAndALexiconScoresAsBefore(t *testing.T) {
	wider := architecture{EncoderInputs: 16, Lexicons: 1}
	d, _ := exampleOf(t, wider.EncoderInputs)
	before, after := newNetwork(architecture{}, d.table), newNetwork(wider, d.table)
	weights := before.RandomWeights(1)
	before.SetWeights(weights)
	before.predict(d)

	var withLexicon []byte
	for i := range d.kept {
		withLexicon = append(append(withLexicon, d.featuresOf(i)...), unit)
	}
	d.sample.candidates = withLexicon
	after.SetWeights(grow(weights, architecture{}, wider))
	after.predict(d)
	if !slices.Equal(before.logOdds.Data, after.logOdds.Data) {
		t.Errorf("the log-odds were %v, and are %v", before.logOdds.Row(0), after.logOdds.Row(0))
	}
}

func TestTheGradientMatchesFiniteDifferences(t *testing.T) {
	a := architecture{EncoderInputs: 16}
	_, e := exampleOf(t, a.EncoderInputs)
	if e.keys != 2 || e.longKeys != 1 {
		t.Fatalf("the example has %d keys, and %d of several words", e.keys, e.longKeys)
	}
	trainer := newTrainer(a, 0)
	weights, sums := trainer.RandomWeights(1), make(nn.Sums, trainer.Size+1)
	trainer.SetWeights(weights)
	trainer.Add(e.encode(), 1, sums)
	sums.Add(trainer.Size, []float32{1})
	// The gradient takes the shift for the list's length as a constant. The trainer keeps the example's inputs.
	shift := trainer.logOdds.Row(0)[shortList]
	trainer.forward(&e.sample)
	shift -= trainer.logOdds.Row(0)[shortList]
	loss := func() (loss float64) {
		trainer.forward(&e.sample)
		for i, class := range e.classes {
			x := float64(trainer.logOdds.Row(i)[shortList] + shift + priorLogOdds)
			loss += math.Log1p(math.Exp(x))*(1+when[float64](class == sampledNotKey, negativeSampling-1)) - when(class == isKey, x)
		}
		return loss
	}

	// A step may cross the corner of a rectifier, so a few weights may differ.
	checked, wrong := 0, 0
	for i := 0; i < len(weights); i += 97 {
		const step = 1e-3
		w := weights[i]
		weights[i] = w + step
		above := loss()
		weights[i] = w - step
		want := (above - loss()) / (2 * step)
		weights[i] = w
		if got := float64(sums[i]) / float64(sums[trainer.Size]); max(math.Abs(got), math.Abs(want)) > 0.02 {
			checked, wrong = checked+1, wrong+int(one(math.Abs(got-want) > 0.002+0.03*math.Abs(want)))
		}
	}
	if checked < 100 || wrong > checked/30 {
		t.Errorf("%d of %d gradients are wrong", wrong, checked)
	}
}
