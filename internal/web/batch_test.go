package web

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"keymill/internal/doc"
)

func TestABatchGivesALineForEachDocumentInOrder(t *testing.T) {
	f := newFixture(t, "")
	body := "\ufeff"
	var want []string
	for i := range 50 {
		body += fmt.Sprintf(`{"id": "p%d", "Title": "Films", "abstract": %q, "journal": "J"}`+"\r\n", i, abstract)
		want = append(want, fmt.Sprintf("p%d 0", i))
	}
	body += "\n{broken\n" + `{"id": "bare"}` + "\n" + `{"text": "` + strings.Repeat("a ", maxText/2+1) + `"}` + "\n" + `{"text": "Thin films."}`
	want = append(want, "52 422", "53 422", "54 413", "55 0")
	single := decode[doc.Record](t, f.do(postJSON(object{"title": "Films", "abstract": abstract, "top": 2})))

	var got []string
	for line := range strings.Lines(f.expect(post(extract+"?top=2", jsonLinesType, body), http.StatusOK).Body.String()) {
		var answer struct {
			doc.Record
			Status int
		}
		check(t, json.Unmarshal([]byte(line), &answer))
		got = append(got, fmt.Sprint(answer.ID, " ", answer.Status))
		if strings.HasPrefix(answer.ID, "p") && fmt.Sprint(answer.Keyphrases) != fmt.Sprint(single.Keyphrases) {
			t.Errorf("%s: got %v, and alone %v", answer.ID, answer.Keyphrases, single.Keyphrases)
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
	f.expect(post(extract+"?model=absent", jsonLinesType, body), http.StatusNotFound)
	f.expect(post(extract+"?format=csv", "application/jsonl", body), http.StatusBadRequest, "JSON Lines")
	f.expect(post(extract, jsonLinesType, "\n"), http.StatusBadRequest, "nothing to read")
}

func TestABatchNamesALongFieldThatWasNotRead(t *testing.T) {
	line := fmt.Sprintf(`{"title": "Films", "resumen": %q}`, strings.Repeat("we grow thin films ", 5))
	newFixture(t, "").expect(post(extract, jsonLinesType, line), http.StatusOK, `"warnings":["the field \"resumen\" holds a long text`)
}
