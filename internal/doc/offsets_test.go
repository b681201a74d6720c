package doc

import "testing"

func TestOffsetsAgreeWithCountingRunes(t *testing.T) {
	for _, text := range []string{"", "plain", "α2-integrin", "e\u0301 😀\r\nﬁn", "😀😀"} {
		offsets, point := NewOffsets(text), 0
		for at := range text + "." {
			if got := offsets.Point(at); got != point {
				t.Errorf("%q: Point(%d) = %d, want %d", text, at, got, point)
			}
			if got := offsets.Byte(point); got != at {
				t.Errorf("%q: Byte(%d) = %d, want %d", text, point, got, at)
			}
			point++
		}
	}
}
