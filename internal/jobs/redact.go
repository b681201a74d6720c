package jobs

import (
	"regexp"
	"strings"
)

var (
	userinfo = regexp.MustCompile(`://[^/\s]*@`)
	// A NATS address needs no scheme, and a mistyped password may hold anything.
	natsUserinfo = regexp.MustCompile(`(?s)^(\s*[A-Za-z]+://)?.*@`)
	nextServer   = regexp.MustCompile(`,\s*[A-Za-z]+://`)
)

// redactText removes user names and passwords from the URLs in a text.
func redactText(text string) string { return userinfo.ReplaceAllString(text, "://") }

// RedactURL removes users, passwords and tokens from a list of NATS servers.
func RedactURL(servers string) string {
	first, rest := servers, ""
	if at := nextServer.FindStringIndex(servers); at != nil {
		first, rest = servers[:at[0]], ","+RedactURL(servers[at[0]+1:])
	}
	return natsUserinfo.ReplaceAllString(first, "$1") + rest
}

// redactArgs removes the passwords from a command line: from every URL, and
// from the value of --nats, whose addresses need not be URLs.
func redactArgs(args []string) (redacted []string) {
	for i, arg := range args {
		if name, servers, _ := strings.Cut(arg, "="); name == "--nats" && servers != "" {
			arg = name + "=" + RedactURL(servers)
		} else if i > 0 && args[i-1] == "--nats" {
			arg = RedactURL(arg)
		}
		redacted = append(redacted, redactText(arg))
	}
	return redacted
}
