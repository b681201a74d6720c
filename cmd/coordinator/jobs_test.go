package main

import (
	"strings"
	"testing"
)

func TestARecordedCommandHoldsNoNATSPassword(t *testing.T) {
	args := strings.Fields("--nats me:hunter2@a:1 --nats=nats://me:hun/ter2@x@a:1,tls://hunter2@b:2,c:3 --model sci@2")
	if got := strings.Join(redactNATS(args), " "); got != "--nats a:1 --nats=nats://a:1,tls://b:2,c:3 --model sci@2" {
		t.Errorf("got %s", got)
	}
}
