package crf_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"keymill/crf"
)

// sentence describes each word by itself and its ending. A word may have its label after a slash.
func sentence(text string) (s crf.Sequence) {
	for field := range strings.FieldsSeq(text) {
		word, label, _ := strings.Cut(field, "/")
		s = append(s, crf.Token{Attributes: []string{"word=" + word, "ending=" + word[len(word)-1:]}, Label: label})
	}
	return s
}

func trainOnMaterials() *crf.Model {
	data := crf.NewDataset()
	defer data.Close()
	if err := data.Add(sentence("we/O heat/O zinc/B oxide/I")); err != nil {
		log.Panic(err)
	}
	model, err := crf.Train(context.Background(), data, crf.DefaultOptions(crf.LBFGS))
	if err != nil {
		log.Panic(err)
	}
	return model
}

func Example() {
	data := crf.NewDataset()
	defer data.Close()
	for _, text := range []string{"we/O heat/O zinc/B oxide/I", "iron/B oxide/I melts/O", "we/O cool/O iron/B"} {
		if err := data.Add(sentence(text)); err != nil {
			log.Panic(err)
		}
	}
	options := crf.DefaultOptions(crf.LBFGS)
	options.C1, options.C2 = 0.1, 0.1
	model, err := crf.Train(context.Background(), data, options)
	if err != nil {
		log.Panic(err)
	}

	tagger := model.NewTagger()
	if err := tagger.Set(sentence("we melt zinc sulfide")); err != nil {
		log.Panic(err)
	}
	fmt.Println(tagger.Tags())
	// Output: [O O B I]
}

// Tokens can carry dense vectors, such as word embeddings, beside their attributes or without any.
func ExampleToken_vector() {
	data := crf.NewDataset()
	defer data.Close()
	err := data.Add(crf.Sequence{
		{Vector: []float32{0.9, -0.2}, Label: "metal"},
		{Vector: []float32{-0.8, 0.4}, Label: "other"},
	})
	if err != nil {
		log.Panic(err)
	}
	model, err := crf.Train(context.Background(), data, crf.DefaultOptions(crf.LBFGS))
	if err != nil {
		log.Panic(err)
	}
	tagger := model.NewTagger()
	if err := tagger.Set(crf.Sequence{{Vector: []float32{-0.7, 0.1}}}); err != nil {
		log.Panic(err)
	}
	fmt.Println(tagger.Tags())
	// Output: [other]
}

func ExampleTagger_Marginal() {
	model := trainOnMaterials()
	tagger := model.NewTagger()
	if err := tagger.Set(sentence("heat zinc")); err != nil {
		log.Panic(err)
	}
	for label, name := range model.Labels() {
		fmt.Printf("%s %.2f\n", name, tagger.Marginal(1, label))
	}
	// Output:
	// O 0.27
	// B 0.46
	// I 0.26
}

// A model's bytes are a CRFsuite model file.
func ExampleReadModel() {
	file, err := trainOnMaterials().MarshalBinary()
	if err != nil {
		log.Panic(err)
	}
	model, err := crf.ReadModel(file)
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(model.Labels())
	// Output: [O B I]
}
