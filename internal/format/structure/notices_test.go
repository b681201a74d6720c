package structure

import (
	"strings"
	"testing"

	"keymill/internal/doc"
)

func TestNoticesAreClutter(t *testing.T) {
	// The clutter stands between « and ».
	for _, marked := range []string{
		"It limits drift. «© 2020 Examplar Publishing Ltd. All rights reserved.»",
		"It limits drift «© 2021, The Author(s), under exclusive licence to Northfield Academic Press.»",
		"It limits drift. «© 2022 by the authors. Licensee Examplar, Sampleton. Open access under a Creative Commons Attribution licence.»",
		"It limits drift. «(C) 2009 SOC. Published by Examplar B.V. All rights reserved.»",
		"it limits drift . «( c ) <digit> examplar b.v. all rights reserved .»",
		"It limits drift.«Copyright © 2019 Société des sols. Publié par Examplar SAS. Tous droits réservés.»",
		"It limits drift «Copyright (c) 2020 Examplar.»",
		"It limits drift\n«(C) 2020 Examplar.»",
		"«© 2018 Examplar B.V.» Soil moisture limits plant growth.",
		"«© 2018 Examplar Ltd»Soil moisture limits plant growth.",
		"«© 2018» Soil moisture limits plant growth in summer.",
		"«© 2018 Examplar»\n\nSoil Moisture",
		"It helps. «Trial registration: Current Trials XY-15006488. Registered on 2 June 2015.»",
		"It helps. «The trial was registered at ClinicalTrials.gov (NCT00000000).»",
		"«BACKGROUND:» Soil dries. «Materials and methods:» We dig. «Design/methodology/approach:» Spades.",
		"Copyright law limits text mining. Trial registration is required. We used SOILKIT© for it.",
		"Articles published by Examplar are open. The main point: it works.",
		"As «\\citep[p.~2]{abc2019}» shows, «\\emph»{soil} and Schr\\\"odinger differ.",
	} {
		text := strings.NewReplacer("«", "", "»", "").Replace(marked)
		d := &doc.Document{Text: text, Sections: []doc.Section{{Span: doc.Span{End: len(text)}, Kind: doc.Abstract}}}
		Finish(d)
		for i := len(d.Clutter) - 1; i >= 0; i-- {
			s := d.Clutter[i]
			text = text[:s.Start] + "«" + text[s.Start:s.End] + "»" + text[s.End:]
		}
		if text != marked {
			t.Errorf("got  %s\nwant %s", text, marked)
		}
	}
}
