// Package telemetry is how a process fits into a cluster: its logs, its metrics
// and health endpoints, and its container's limits.
package telemetry

import (
	"io"
	"log/slog"
	"os"
	"strings"
)

// JSONLogs reports whether KEYMILL_LOG_FORMAT asks for one JSON object a line.
func JSONLogs() bool {
	return strings.EqualFold(strings.TrimSpace(os.Getenv("KEYMILL_LOG_FORMAT")), "json")
}

// NewLogger returns a logger that obeys KEYMILL_LOG_FORMAT and KEYMILL_LOG_LEVEL.
func NewLogger(w io.Writer) *slog.Logger {
	var level slog.Level
	setting := os.Getenv("KEYMILL_LOG_LEVEL")
	unknown := setting != "" && level.UnmarshalText([]byte(setting)) != nil
	options := &slog.HandlerOptions{Level: level}
	log := slog.New(slog.NewTextHandler(w, options))
	if JSONLogs() {
		log = slog.New(slog.NewJSONHandler(w, options))
	}
	if unknown {
		log.Warn("KEYMILL_LOG_LEVEL is not debug, info, warn or error", "value", setting)
	}
	return log
}
