package store

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// S3Config says how to reach an S3 server. With no keys and no web identity,
// requests are unsigned: no cloud metadata address is ever asked.
type S3Config struct {
	// Endpoint is the server's URL. Empty means Amazon's.
	Endpoint, Region string
	// CABundle is a PEM file of authorities to trust beside the system's.
	CABundle                                   string
	AccessKeyID, SecretAccessKey, SessionToken string
	// WebIdentityTokenFile is exchanged at STSEndpoint for RoleARN's keys.
	WebIdentityTokenFile, RoleARN, STSEndpoint string
}

// AWSConfig reads the AWS_* variables, which govern inputs and outputs.
func AWSConfig(getenv func(string) string) S3Config {
	region := cmp.Or(getenv("AWS_REGION"), getenv("AWS_DEFAULT_REGION"))
	return S3Config{
		Endpoint:             cmp.Or(getenv("AWS_ENDPOINT_URL_S3"), getenv("AWS_ENDPOINT_URL")),
		Region:               region,
		CABundle:             getenv("AWS_CA_BUNDLE"),
		AccessKeyID:          getenv("AWS_ACCESS_KEY_ID"),
		SecretAccessKey:      getenv("AWS_SECRET_ACCESS_KEY"),
		SessionToken:         getenv("AWS_SESSION_TOKEN"),
		WebIdentityTokenFile: getenv("AWS_WEB_IDENTITY_TOKEN_FILE"),
		RoleARN:              getenv("AWS_ROLE_ARN"),
		STSEndpoint: cmp.Or(getenv("AWS_ENDPOINT_URL_STS"), getenv("AWS_ENDPOINT_URL"),
			"https://sts."+cmp.Or(region, "us-east-1")+".amazonaws.com"),
	}
}

// StoreS3Config is AWSConfig, overridden by the KEYMILL_STORE_* variables.
func StoreS3Config(getenv func(string) string) S3Config {
	c := AWSConfig(getenv)
	if endpoint := getenv("KEYMILL_STORE_ENDPOINT_URL"); endpoint != "" {
		c.Endpoint, c.Region = endpoint, ""
	}
	c.Region = cmp.Or(getenv("KEYMILL_STORE_REGION"), c.Region)
	c.CABundle = cmp.Or(getenv("KEYMILL_STORE_CA_BUNDLE"), c.CABundle)
	if id, secret := getenv("KEYMILL_STORE_ACCESS_KEY_ID"), getenv("KEYMILL_STORE_SECRET_ACCESS_KEY"); id+secret != "" {
		c.AccessKeyID, c.SecretAccessKey, c.SessionToken = id, secret, getenv("KEYMILL_STORE_SESSION_TOKEN")
	}
	return c
}

// ParseS3URL splits s3://bucket/key. The key is taken as typed, as the AWS
// command line takes it.
func ParseS3URL(location string) (bucket, key string, err error) {
	_, rest, _ := strings.Cut(location, "://")
	bucket, key, _ = strings.Cut(rest, "/")
	if strings.ContainsAny(bucket, "@:") {
		return "", "", errors.New("an s3:// address holds only a bucket and a prefix: the server goes in AWS_ENDPOINT_URL, and keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	if bucket == "" {
		return "", "", fmt.Errorf("%s names no bucket", location)
	}
	return bucket, key, nil
}

// NewS3Client makes a client without contacting the server. The client gives
// up within a second or so; RetryS3 rides out a restart.
func NewS3Client(c S3Config) (*minio.Client, error) {
	address := cmp.Or(c.Endpoint, "s3.amazonaws.com")
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	endpoint, err := url.Parse(address)
	if err != nil || endpoint.User != nil || endpoint.Host == "" || strings.Trim(endpoint.Path, "/") != "" ||
		endpoint.Scheme != "http" && endpoint.Scheme != "https" {
		// The address is not repeated, as it may hold a password.
		return nil, errors.New("the S3 endpoint must be http://HOST:PORT or https://HOST:PORT, with no path, user or password")
	}
	transport, err := s3Transport(c.CABundle)
	if err != nil {
		return nil, err
	}
	keys, err := c.credentials()
	if err != nil {
		return nil, err
	}
	return minio.New(endpoint.Host, &minio.Options{
		Creds: keys, Secure: endpoint.Scheme == "https", Region: c.Region, Transport: transport, MaxRetries: 3,
	})
}

func s3Transport(caBundle string) (*http.Transport, error) {
	transport, err := minio.DefaultTransport(true)
	if err != nil {
		return nil, err
	}
	transport.MaxIdleConnsPerHost = 64
	if caBundle == "" {
		return transport, nil
	}
	pem, err := os.ReadFile(caBundle)
	if err != nil {
		return nil, fmt.Errorf("the S3 CA bundle: %w", err)
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		return nil, err
	}
	if !roots.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("the S3 CA bundle %s holds no PEM certificate", caBundle)
	}
	transport.TLSClientConfig.RootCAs = roots
	return transport, nil
}

func (c S3Config) credentials() (*credentials.Credentials, error) {
	// A secret made from a file often ends in a line break.
	id, secret := strings.TrimSpace(c.AccessKeyID), strings.TrimSpace(c.SecretAccessKey)
	if (id == "") != (secret == "") {
		return nil, errors.New("S3 needs both ACCESS_KEY_ID and SECRET_ACCESS_KEY, or neither")
	}
	if id != "" || c.WebIdentityTokenFile == "" {
		return credentials.NewStaticV4(id, secret, strings.TrimSpace(c.SessionToken)), nil
	}
	return credentials.New(&credentials.STSWebIdentity{
		STSEndpoint: c.STSEndpoint,
		RoleARN:     c.RoleARN,
		GetWebIDTokenExpiry: func() (*credentials.WebIdentityToken, error) {
			token, err := os.ReadFile(c.WebIdentityTokenFile) // anew each time: Kubernetes rotates it
			return &credentials.WebIdentityToken{Token: strings.TrimSpace(string(token))}, err
		},
	}), nil
}

// s3Patience is how long a server may be away before an operation fails.
const s3Patience = 5 * time.Minute

// RetryS3 runs op again for as long as it fails in a way that a restart of the
// server explains, up to five minutes.
func RetryS3(ctx context.Context, op func() error) error {
	deadline := time.Now().Add(s3Patience)
	for pause := 100 * time.Millisecond; ; pause = min(2*pause, 2*time.Second) {
		err := op()
		if err == nil || !transient(err) || time.Now().After(deadline) {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

func transient(err error) bool {
	if response, ok := errors.AsType[minio.ErrorResponse](err); ok {
		switch response.StatusCode {
		case http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusInternalServerError,
			http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
			return true
		}
		return response.Code == "RequestTimeout" || response.Code == "ConditionalRequestConflict" || response.Code == "UnexpectedEOF"
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return false
	}
	_, network := errors.AsType[*net.OpError](err)
	_, request := errors.AsType[*url.Error](err)
	return network || request || errors.Is(err, io.ErrUnexpectedEOF)
}
