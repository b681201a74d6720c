package keyphrases

import (
	"math/rand/v2"

	"keymill/internal/nn/vector"
)

// Training hides some inputs at random, so that the network also copes with
// words, fields and ways of typing that its corpus lacks.
const (
	// unknownShare of the tokens lose their word's vector.
	unknownShare = 0.1
	// plainShare of the documents lose their capitals and hyphens.
	plainShare = 0.1
	// uncountedShare of the documents lose what the corpus says of their words and phrases as keys.
	uncountedShare = 0.2
	// Each document loses unencodedShare of the elements of the encoder's vectors.
	unencodedShare = 0.3
)

// corpusFeatures are the features of a candidate that an uncounted document loses.
var corpusFeatures = []int{
	fDocuments, fKeys, fKeyRate, fIsKnownKey, fSalienceRank, fMinWordKeyRate, fLastWordKeyRate,
	fToRightKeyRate, fToLeftKeyRate, fPrefixKeyRate, fSuffixKeyRate, fOtherFormKeyRate,
}

func (n *network) dropInputs(random *rand.Rand) {
	plain, uncounted := random.Float32() < plainShare, random.Float32() < uncountedShare
	for i := range n.inputs.Rows {
		word, features := n.inputs.Row(i)[:dimensions], n.inputs.Row(i)[dimensions:]
		if random.Float32() < unknownShare {
			clear(word)
		}
		if plain {
			clear(features[:tAcronym+1])
		}
		if uncounted {
			clear(features[tKeyRate : tLastRate+1])
		}
	}
	for i := range when(uncounted, n.candidateInputs.Rows) {
		for _, f := range corpusFeatures {
			n.candidateInputs.Row(i)[f] = 0
		}
	}
	mask := make([]float32, n.EncoderInputs)
	for i := range mask {
		mask[i] = when[float32](random.Float32() >= unencodedShare, 1/(1-unencodedShare))
	}
	for i := range n.encoded.Rows {
		vector.Multiply(n.encoded.Row(i), mask)
	}
}
