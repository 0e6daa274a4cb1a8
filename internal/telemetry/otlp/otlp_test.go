package otlp

import (
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// protocolFor takes variables as a query, with OTLP_ for OTEL_EXPORTER_OTLP_.
func protocolFor(t *testing.T, variables string) (string, error) {
	t.Helper()
	values, err := url.ParseQuery(strings.ReplaceAll(variables, "OTLP_", "OTEL_EXPORTER_OTLP_"))
	require.NoError(t, err)
	return protocolIn(values.Get)
}

func TestTracesAreExportedOnlyIfTheEnvironmentAsks(t *testing.T) {
	for variables, want := range map[string]string{
		"": "",
		"OTEL_SERVICE_NAME=shop&OTLP_PROTOCOL=grpc&OTLP_METRICS_ENDPOINT=http://c":  "",
		"OTLP_ENDPOINT=http://c&OTEL_SDK_DISABLED=TRUE":                             "",
		"OTLP_ENDPOINT=http://c&OTEL_TRACES_EXPORTER=none":                          "",
		"OTLP_ENDPOINT=http://c&OTEL_SDK_DISABLED=false":                            "http/protobuf",
		"OTEL_TRACES_EXPORTER=OTLP%0D":                                              "http/protobuf",
		"OTLP_TRACES_ENDPOINT=+https://c/v1/traces%0D%0A&OTLP_PROTOCOL=http/json":   "http/json",
		"OTLP_ENDPOINT=http://c&OTLP_PROTOCOL=http/json&OTLP_TRACES_PROTOCOL=gRPC+": "grpc",
	} {
		protocol, err := protocolFor(t, variables)
		require.NoError(t, err, variables)
		require.Equal(t, want, protocol, variables)
	}
}

func TestVariableThatCannotBeFollowedIsNamed(t *testing.T) {
	for variables, want := range map[string]string{
		"OTEL_TRACES_EXPORTER=zipkin":                  `OTEL_TRACES_EXPORTER is "zipkin"`,
		"OTLP_ENDPOINT=collector:4317":                 "OTEL_EXPORTER_OTLP_ENDPOINT must be a URL",
		`OTLP_TRACES_ENDPOINT="http://c"`:              "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT must be a URL",
		"OTLP_ENDPOINT=http://c&OTLP_PROTOCOL=thrift+": `OTEL_EXPORTER_OTLP_PROTOCOL is "thrift"`,
	} {
		_, err := protocolFor(t, variables)
		require.ErrorContains(t, err, want)
	}
}
