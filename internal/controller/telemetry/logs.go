package telemetry

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
)

var levels = map[string]slog.Level{"debug": slog.LevelDebug, "info": slog.LevelInfo, "error": slog.LevelError}

// ParseLogLevel parses debug, info or error. Even debug is far below the verbosity at which Kubernetes'
// client logs request bodies.
func ParseLogLevel(name string) (slog.Level, error) {
	level, known := levels[name]
	if !known {
		return 0, errors.New("use debug, info or error")
	}
	return level, nil
}

// NewLogHandler returns the handler that all of a program's loggers should share.
func NewLogHandler(w io.Writer, level slog.Level) slog.Handler {
	return slog.NewJSONHandler(w, &slog.HandlerOptions{Level: level, ReplaceAttr: formatAttribute})
}

func formatAttribute(_ []string, a slog.Attr) slog.Attr {
	if a.Value.Kind() != slog.KindAny {
		return a
	}
	switch value := a.Value.Any().(type) {
	case slog.Level: // logr's V(1) would be DEBUG+3.
		if value < slog.LevelInfo {
			a.Value = slog.AnyValue(slog.LevelDebug)
		}
	case fmt.Stringer: // controller-runtime logs its sources, which JSON cannot encode.
		a.Value = slog.StringValue(fmt.Sprint(value))
	}
	return a
}
