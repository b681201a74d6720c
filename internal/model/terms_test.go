package model

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"keymill/internal/doc"
	"keymill/internal/format/structure"
	"keymill/internal/model/builtin"
	"keymill/internal/recipe"
)

func openBuiltin(t testing.TB, name string) *Model {
	t.Helper()
	data, _ := builtin.Model(name)
	m, err := Open(data)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func extractParts(t *testing.T, m *Model, title, abstract, text string) doc.Record {
	t.Helper()
	d, err := structure.FromParts(title, abstract, text, nil)
	if err != nil {
		t.Fatal(err)
	}
	r, err := m.Extract(t.Context(), d, recipe.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

const (
	sensorTitle    = "Graphene sensors for soil moisture"
	sensorAbstract = "We build graphene sensors that measure soil moisture. The sensors use a polymer coating that limits signal drift in wet clay. "
	publishers     = `(?i)examplar|publishing|rights|author|licen|northfield|press|sampleton|commons|access`
	frenchAbstract = "Nous mesurons le sommeil des abeilles dans une ruche avec des micros. Les abeilles qui dorment sur les cadres restent plus longtemps dans la ruche."
)

// The list must hold each of want, parted by semicolons, and no phrase that matches never.
var wholeTermCases = []struct{ name, title, abstract, text, want, never string }{
	{name: "copyright", title: sensorTitle, abstract: sensorAbstract + "© 2020 Examplar Publishing Ltd. All rights reserved.",
		want: "graphene sensors", never: publishers},
	{name: "exclusive licence", title: sensorTitle, abstract: sensorAbstract + "© 2021, The Author(s), under exclusive licence to Northfield Academic Press.",
		want: "graphene sensors", never: publishers},
	{name: "open access", title: sensorTitle, want: "graphene sensors", never: publishers,
		abstract: sensorAbstract + "© 2022 by the authors. Licensee Examplar, Sampleton. Open access under a Creative Commons Attribution licence."},
	{name: "locants", want: "2,4-dinitrophenol;1,3-butadiene", never: `^(4-|3-|dinitro|butadiene)|[12],?$|,[34]$`,
		text: "We measured 2,4-dinitrophenol and 1,3-butadiene in river water. Levels of 2,4-dinitrophenol rose in summer, while 1,3-butadiene stayed low."},
	{name: "joined terms", want: "R&D spending;C++ compiler;Node.js server;poly(lactic acid)", never: `^(D |js|lactic|acid)|(Node|poly|lactic|acid|R|C)$`,
		text: "We link R&D spending to the use of a C++ compiler and a Node.js server. R&D spending pays for the C++ compiler, " +
			"and the Node.js server stores poly(lactic acid) data. Firms mould poly(lactic acid) too."},
	{name: "species", want: "E. coli;S. aureus", never: `^(coli|aureus)|\.$`,
		text: "Strains of E. coli and S. aureus resist the drug. In broth, S. aureus grows faster than E. coli, but E. coli survives longer than S. aureus."},
	{name: "underscore", want: "soil_moisture", never: `^moisture|soil$`,
		text: "The variable soil_moisture drives the model. We log soil_moisture hourly, and soil_moisture predicts yield."},
	{name: "contraction", want: "soil probe", never: `\b(wo|ca)\b|n't`,
		text: "The soil probe won’t drift. A coated soil probe can’t corrode, and the soil probe won’t leak."},
	{name: "capitals", want: "graphene sensors;polymer coating", never: `[A-Z]{2}`,
		text: "GRAPHENE SENSORS MEASURE SOIL MOISTURE. THE GRAPHENE SENSORS USE A POLYMER COATING, AND THE POLYMER COATING LIMITS SIGNAL DRIFT IN WET CLAY."},
	{name: "TeX in an abstract", abstract: texSample, want: "Schrödinger equation;α-stable noise;periodic potentials", never: texDebris},
	{name: "TeX in a text", text: texSample, want: "Schrödinger equation;α-stable noise;periodic potentials", never: texDebris},
	{name: "TeX accents", title: `Fast Gr\"obner bases for the Schr\"odinger equation`, want: "Gröbner bases;Schrödinger equation;Poincaré inequality", never: texDebris,
		abstract: `We compute Gr\"obner bases of $\mathbb{Z}$-modules, and apply the Poincar\'e inequality to the Schr\"odinger equation.`},
	{name: "translated abstract", title: sensorTitle, abstract: sensorAbstract + frenchAbstract, want: "graphene sensors", never: `abeilles|ruche|avec`},
}

const (
	texSample = `We study $\alpha$-stable noise in the Schr\"{o}dinger equation with \emph{periodic potentials}. For $\alpha$-stable noise the ` +
		`Schr\"{o}dinger equation has \textbf{ground states} in $\mathbb{R}^n$ \cite{abc2019}. \emph{Periodic potentials} trap the \textbf{ground states}.`
	texDebris = `[\\${}]|Schr\b[^ö]|Schr$|^o?dinger|^obner|abc2019|emph|textbf|mathbb|cite|alpha`
)

func TestKeyphrasesAreWholeTermsOfTheAuthorsText(t *testing.T) {
	m := openBuiltin(t, "keyphrases")
	for _, c := range wholeTermCases {
		var got []string
		for _, k := range extractParts(t, m, c.title, c.abstract, c.text).Keyphrases {
			got = append(got, k.Text)
		}
		for want := range strings.SplitSeq(c.want, ";") {
			if !slices.Contains(got, want) {
				t.Errorf("%s: %q is not among %q", c.name, want, got)
			}
		}
		if i := slices.IndexFunc(got, regexp.MustCompile(c.never).MatchString); i >= 0 {
			t.Errorf("%s: %q is a keyphrase", c.name, got[i])
		}
	}
}

func TestOnlyBuiltinModelsSkipOtherLanguages(t *testing.T) {
	for _, name := range builtin.Names() {
		if strings.HasSuffix(name, "-large") || name == builtin.Lexicon { // those need a download, and the lexicon knows no language
			continue
		}
		r := extractParts(t, openBuiltin(t, name), "Le sommeil des abeilles en hiver", frenchAbstract, "")
		if r.Skipped != doc.NotEnglish || len(r.Keyphrases)+len(r.Mentions) > 0 || r.Keyphrases == nil && r.Mentions == nil {
			t.Errorf("%s gave %+v", name, r)
		}
	}
	data, _ := builtin.Model("keyphrases")
	bundle, err := recipe.DecodeBundle(data)
	if err != nil {
		t.Fatal(err)
	}
	bundle.Parts["note"] = []byte("a user's model")
	if data, err = bundle.Encode(); err != nil {
		t.Fatal(err)
	}
	own, err := Open(data)
	if err != nil {
		t.Fatal(err)
	}
	if r := extractParts(t, own, "", frenchAbstract, ""); r.Skipped != "" || len(r.Keyphrases) == 0 {
		t.Errorf("a user's model gave %+v", r)
	}
}
