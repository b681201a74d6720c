package store

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"keymill/internal/testenv"
)

func wantMessage(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got error %v, want one with %q and no password", err, want)
	}
}

func TestBadLocationsAreExplainedWithoutSecrets(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	check(t, os.WriteFile(file, nil, 0o600))
	for location, want := range map[string]string{
		file: "is a file", "s3://": "no bucket", "s3://me:hunter2@bucket": "AWS_ACCESS_KEY_ID", "http://me:hunter2@127.0.0.1": "AWS_ENDPOINT_URL",
	} {
		_, err := Open(t.Context(), location)
		wantMessage(t, err, want)
	}
	closed := testenv.FreeAddress(t)
	for endpoint, want := range map[string]string{"http://" + closed: closed, "http://me:hunter2@" + closed: "no path, user or password"} {
		_, err := OpenS3(t.Context(), "s3://bucket", fakeConfig(endpoint))
		wantMessage(t, err, want)
	}
}

func TestAnOutageIsRiddenOut(t *testing.T) {
	var outage atomic.Int32
	fake := fakeS3()
	s := openFake(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch left := outage.Add(-1); {
		case left < 0:
			fake.ServeHTTP(w, r)
		case left%2 == 0:
			w.WriteHeader(http.StatusServiceUnavailable)
		default:
			panic(http.ErrAbortHandler)
		}
	}))
	outage.Store(4) // more than the client's own retries
	check(t, s.Put(t.Context(), "a/b", []byte("x")))
	outage.Store(4)
	if got := keys(t, s, "a/"); len(got) != 1 {
		t.Errorf("listed %v", got)
	}
}

func TestAFullServerSaysSo(t *testing.T) {
	fake := fakeS3()
	s := openFake(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPut {
			fake.ServeHTTP(w, r)
			return
		}
		w.WriteHeader(http.StatusInsufficientStorage)
		fmt.Fprint(w, "<Error><Code>XMinioStorageFull</Code></Error>")
	}))
	wantError(t, s.Put(t.Context(), "a", []byte("x")), ErrFull)
}

func TestAPrivateAuthority(t *testing.T) {
	server := httptest.NewUnstartedServer(fakeS3())
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	config := fakeConfig(server.URL)
	_, err := OpenS3(t.Context(), "s3://bucket", config)
	wantMessage(t, err, "certificate")

	config.CABundle = filepath.Join(t.TempDir(), "ca.pem")
	check(t, os.WriteFile(config.CABundle, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	s, err := OpenS3(t.Context(), "s3://bucket", config)
	check(t, err)
	check(t, s.Put(t.Context(), "a", []byte("x")))
}

func TestWhichCredentialsSignARequest(t *testing.T) {
	var authorization atomic.Value
	fake := fakeS3()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost && r.FormValue("WebIdentityToken") == "pod-token" {
			fmt.Fprint(w, `<AssumeRoleWithWebIdentityResponse xmlns="https://sts.amazonaws.com/doc/2011-06-15/"><AssumeRoleWithWebIdentityResult><Credentials>
				<AccessKeyId>role</AccessKeyId><SecretAccessKey>s</SecretAccessKey><SessionToken>role-session</SessionToken>
				<Expiration>2999-01-01T00:00:00Z</Expiration></Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>`)
			return
		}
		_, credential, _ := strings.Cut(r.Header.Get("Authorization"), "Credential=")
		id, _, _ := strings.Cut(credential, "/")
		authorization.Store(id + "," + r.Header.Get("X-Amz-Security-Token"))
		fake.ServeHTTP(w, r)
	}))
	defer server.Close()
	tokenFile := filepath.Join(t.TempDir(), "token")
	check(t, os.WriteFile(tokenFile, []byte("pod-token\n"), 0o600))

	for want, env := range map[string]map[string]string{
		",":                 {},
		"aws,session":       {"AWS_ACCESS_KEY_ID": "aws\n", "AWS_SECRET_ACCESS_KEY": "s", "AWS_SESSION_TOKEN": "session"},
		"role,role-session": {"AWS_WEB_IDENTITY_TOKEN_FILE": tokenFile, "AWS_ROLE_ARN": "arn"},
		"own,": {
			"AWS_ACCESS_KEY_ID": "aws", "AWS_SECRET_ACCESS_KEY": "s", "AWS_SESSION_TOKEN": "session", "AWS_ENDPOINT_URL_S3": "http://" + testenv.FreeAddress(t),
			"KEYMILL_STORE_ENDPOINT_URL": server.URL, "KEYMILL_STORE_ACCESS_KEY_ID": "own", "KEYMILL_STORE_SECRET_ACCESS_KEY": "s",
		},
	} {
		env["AWS_ENDPOINT_URL"] = server.URL
		_, err := OpenS3(t.Context(), "s3://bucket", StoreS3Config(func(name string) string { return env[name] }))
		if got := authorization.Load(); err != nil || got != want {
			t.Errorf("signed as %q, want %q: %v", got, want, err)
		}
	}
}
