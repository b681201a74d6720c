package web

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"keymill/internal/web/page"
)

const (
	sessionCookie = "keymill_session"
	sessionTime   = 7 * 24 * time.Hour
)

// public refuses the requests that another site's page makes a browser send. Without a
// token the Host must be this machine, or that site could point its own name at
// 127.0.0.1. With one, the name gains it nothing: the cookie is not sent there.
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
		if s.Token != "" && !s.hasToken(r) && !s.hasSession(r) {
			return refuse(http.StatusUnauthorized, "send the server's token, as 'Authorization: Bearer TOKEN'")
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

// isToken compares digests, so that its time tells nothing, not even a length.
func (s *Server) isToken(given string) bool {
	a, b := sha256.Sum256([]byte(strings.TrimSpace(given))), sha256.Sum256([]byte(s.Token))
	return hmac.Equal(a[:], b[:])
}

// session is a cookie's value: its end, signed with the token. So the browser
// does not hold the token, and every replica knows the session.
func (s *Server) session(end int64) string {
	text := strconv.FormatInt(end, 10)
	mac := hmac.New(sha256.New, []byte(s.Token))
	mac.Write([]byte(text))
	return text + "." + hex.EncodeToString(mac.Sum(nil))
}

func (s *Server) hasSession(r *http.Request) bool {
	cookie, err := r.Cookie(sessionCookie)
	if err != nil {
		return false
	}
	text, _, _ := strings.Cut(cookie.Value, ".")
	end, err := strconv.ParseInt(text, 10, 64)
	return err == nil && time.Now().Unix() < end && hmac.Equal([]byte(cookie.Value), []byte(s.session(end)))
}

func (s *Server) signIn(w http.ResponseWriter, r *http.Request) error {
	r.Body = http.MaxBytesReader(w, r.Body, 16<<10)
	next := ownPage(r.PostFormValue("next"))
	if s.Token != "" && !s.isToken(r.PostFormValue("token")) {
		return s.writePage(w, r, http.StatusForbidden, page.SignIn{Next: next, Refused: true})
	}
	http.SetCookie(w, &http.Cookie{
		Name: sessionCookie, Value: s.session(time.Now().Add(sessionTime).Unix()), Path: "/", MaxAge: int(sessionTime.Seconds()),
		HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: strings.HasPrefix(r.Header.Get("Origin"), "https://"), // a proxy ends TLS, so only the browser knows
	})
	http.Redirect(w, r, next, http.StatusSeeOther)
	return nil
}

func signOut(w http.ResponseWriter, r *http.Request) error {
	http.SetCookie(w, &http.Cookie{Name: sessionCookie, Path: "/", MaxAge: -1, HttpOnly: true, SameSite: http.SameSiteLaxMode})
	w.Header().Set("Clear-Site-Data", `"cache"`) // so that Back shows no page from before
	http.Redirect(w, r, "/", http.StatusSeeOther)
	return nil
}

// returnPath is the page to show after signing in.
func returnPath(r *http.Request) string { return ownPage(strings.TrimSuffix(r.URL.Path, "/cancel")) }

var jobsPath = regexp.MustCompile(`^/jobs(/[0-9A-Fa-f-]+(/failures)?)?$`)

func ownPage(path string) string {
	if jobsPath.MatchString(path) {
		return path
	}
	return "/"
}
