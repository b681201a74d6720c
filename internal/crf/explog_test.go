package crf

import (
	"math"
	"testing"
)

func TestExpAndLogAgreeWithPackageMath(t *testing.T) {
	for x := 0.0; x > -700; x -= 0.0137 {
		want := math.Exp(x)
		if got := exp(x); !(math.Abs(got-want) <= 2e-11*want) {
			t.Fatalf("exp(%v) is %v, want %v", x, got, want)
		}
		if got := Log(want); !(math.Abs(got-x) <= 1e-12) {
			t.Fatalf("Log(%v) is %v, want %v", want, got, x)
		}
	}
	if exp(0) != 1 || exp(math.Inf(-1)) != 0 {
		t.Errorf("exp gives %v at 0 and %v at -Inf", exp(0), exp(math.Inf(-1)))
	}
}
