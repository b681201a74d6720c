package nlp

import "keymill/internal/support/wordset"

var (
	// abbreviations keep their full stop.
	abbreviations = wordset.Of(`al etc cf Cf vs viz ca approx resp ibid eg ie incl
		Fig Figs fig figs FIG FIGS Eq Eqs eq eqs Eqn Eqns eqn eqns Ref Refs ref refs Sec Secs Sect Tab Ch Chap
		Thm Def Prop Lem Alg Suppl suppl Vol vol pp Ed Eds ed eds
		Dr Drs Prof Mr Mrs Ms Jr St Mt Inc Ltd Corp Dept Univ Inst sp spp subsp
		Proc Conf Symp Trans Int Intl Natl Acad Sci Soc Phys Chem Biol Rev Lett Appl Comput Eng Res Mater Mol`)
	// numberAbbreviations keep their full stop only before a number.
	numberAbbreviations = wordset.Of(`No no Nos nos p Jan Feb Mar Apr Jun Jul Aug Sep Sept Oct Nov Dec`)
	// linkingAbbreviations never end a sentence.
	linkingAbbreviations = wordset.Of(`e.g. i.e. E.g. I.e. eg. ie. cf. Cf. vs. viz.`)
	// sentenceStarters are capitalised only at the start of a sentence.
	sentenceStarters = wordset.Of(`The This These Those That There Their They It Its We Our In On At For From To By With As An
		If When While Where Although Though Because Since After Before Thus Hence Then Therefore However Moreover
		Furthermore Finally Also But Here Each All Both Some Such Most Many One Note Let Given Using Figure Table`)
	// A line that ends in one of the connectives goes on in the next.
	connectives = wordset.Of(`, - – / ( [ & = + a an the of for in on at to by with from and or as is are was were
		that than via using between An The Of For In On To By With From And OF FOR IN ON TO WITH AND THE`)
	// capitalConnectives show that a sentence in capitals is prose.
	capitalConnectives = wordset.Of(`A AN THE OF FOR IN ON AT TO BY WITH FROM AND IS ARE WAS WERE WE VIA USING`)
	// compoundHeads and compoundTails keep a hyphen at the end of a line.
	compoundHeads = wordset.Of(`self non well quasi half cross ill`)
	compoundTails = wordset.Of(`and or based dependent independent induced specific driven oriented related
		mediated free type dimensional scale level order doped aware known defined`)
	clitics = wordset.Of(`s S re RE ve VE ll LL d m`)
	// modalStems are what "n't" leaves of a modal verb.
	modalStems = wordset.Of(`wo ca sha could would should must might need`)
	// fileEndings and domains join the word before a full stop: "Node.js", "example.org".
	fileEndings = wordset.Of(`js JS NET py jl fm exe csv txt xml json html pdf`)
	domains     = wordset.Of(`com org gov edu net io github`)
	// chemicalPrefixes take a name in brackets: "poly(lactic acid)".
	chemicalPrefixes = wordset.Of(`poly oligo cyclo bis tris tetrakis di tri tetra azinobis`)
)
