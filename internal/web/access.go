package web

import (
	"crypto/hmac"
	"crypto/sha256"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"strings"
)

// public refuses the requests that another site's page makes a browser send. Without a
// token the Host must also be this machine, or that site could point its own name at
// 127.0.0.1. With a token that is harmless, since the browser sends no cookie to that name.
func (s *Server) public(next handler) handler {
	origins := http.NewCrossOriginProtection()
	return func(w http.ResponseWriter, r *http.Request) error {
		if s.Token == "" && !isLoopback(r.Host) {
			return refuse(http.StatusForbidden, "this server answers only as localhost or 127.0.0.1; to reach it by another name, set KEYMILL_TOKEN")
		}
		checked := *r
		if r.Header.Get("Origin") != "" {
			checked.Method = http.MethodPost // a script's read is checked too; a link carries no Origin
		}
		if origins.Check(&checked) != nil {
			return refuse(http.StatusForbidden, "requests from other sites' pages are not accepted")
		}
		return next(w, r)
	}
}

// private also asks for the token, if there is one.
func (s *Server) private(next handler) handler {
	return s.public(func(w http.ResponseWriter, r *http.Request) error {
		if s.Token != "" && !s.hasToken(r) {
			if err := s.checkSession(r); err != nil {
				return err
			}
		}
		return next(w, r)
	})
}

func isLoopback(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	address, err := netip.ParseAddr(host)
	return err == nil && address.IsLoopback() || strings.EqualFold(host, "localhost")
}

func (s *Server) hasToken(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.EqualFold(scheme, "Bearer") && s.isToken(token)
}

// isToken compares digests, so that the time it takes reveals nothing, not even the length.
func (s *Server) isToken(given string) bool {
	a, b := sha256.Sum256([]byte(strings.TrimSpace(given))), sha256.Sum256([]byte(s.Token))
	return hmac.Equal(a[:], b[:])
}

// returnPath is the page to show after signing in.
func returnPath(r *http.Request) string { return ownPage(strings.TrimSuffix(r.URL.Path, "/cancel")) }

var jobsPath = regexp.MustCompile(`^/jobs(/[0-9A-Fa-f-]+(/failures)?)?$`)

// ownPage returns path if it is one of the jobs' pages, and otherwise the front page.
func ownPage(path string) string {
	if jobsPath.MatchString(path) {
		return path
	}
	return "/"
}
