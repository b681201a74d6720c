package store

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"
)

// S3Config says how to reach an S3 server. With no keys, the AWS SDK's other
// sources of credentials are tried, and if there are none, requests are unsigned.
type S3Config struct {
	// Endpoint is the server's URL. Empty means the AWS profile's, or else Amazon's.
	Endpoint string
	// Region is where a bucket is looked for first.
	Region string
	// CABundle is a PEM file of authorities to trust beside the system's.
	CABundle                                   string
	AccessKeyID, SecretAccessKey, SessionToken string
	// STSEndpoint issues the keys of a role. Empty means Amazon's.
	STSEndpoint string
	// RequesterPays accepts the charges for reading from a bucket that asks for them.
	RequesterPays bool

	// ownServer is set if the store has an endpoint of its own, to which the profile's region does not apply.
	ownServer bool
	// stallTimeout replaces defaultStallTimeout in tests.
	stallTimeout time.Duration
}

// AWSConfig reads the AWS_* variables, which govern inputs and outputs.
func AWSConfig(getenv func(string) string) S3Config {
	return S3Config{
		Endpoint:        cmp.Or(getenv("AWS_ENDPOINT_URL_S3"), getenv("AWS_ENDPOINT_URL")),
		Region:          cmp.Or(getenv("AWS_REGION"), getenv("AWS_DEFAULT_REGION")),
		CABundle:        getenv("AWS_CA_BUNDLE"),
		AccessKeyID:     getenv("AWS_ACCESS_KEY_ID"),
		SecretAccessKey: getenv("AWS_SECRET_ACCESS_KEY"),
		SessionToken:    getenv("AWS_SESSION_TOKEN"),
		STSEndpoint:     cmp.Or(getenv("AWS_ENDPOINT_URL_STS"), getenv("AWS_ENDPOINT_URL")),
	}
}

// StoreS3Config is AWSConfig, overridden by the KEYMILL_STORE_* variables.
func StoreS3Config(getenv func(string) string) S3Config {
	c := AWSConfig(getenv)
	if endpoint := getenv("KEYMILL_STORE_ENDPOINT_URL"); endpoint != "" {
		c.Endpoint, c.Region, c.ownServer = endpoint, "", true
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
