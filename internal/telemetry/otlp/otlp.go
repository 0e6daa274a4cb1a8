// Package otlp exports the binary's spans, as OpenTelemetry's standard variables say. It is the only package that
// links the SDK, and the library does not import it.
package otlp

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/waybillhq/waybill/internal/base/version"
)

// flushTimeout is how long a collector can hold up a shutdown.
const flushTimeout = 5 * time.Second

// Start returns a provider, and a function that exports what it still holds. The provider is nil unless the environment
// asks for traces. A fault in those variables is logged and stops nothing, since a platform may set them for all its
// programs.
func Start(ctx context.Context, log *slog.Logger) (_ trace.TracerProvider, flush func()) {
	protocol, err := protocolIn(os.Getenv)
	var provider *sdk.TracerProvider
	if err == nil && protocol != "" {
		provider, err = newProvider(ctx, protocol, log)
	}
	if err != nil {
		log.ErrorContext(ctx, "traces are not exported", "error", err)
	}
	if provider == nil {
		return nil, func() {}
	}
	log.InfoContext(ctx, "exporting traces", "protocol", protocol)
	return provider, func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), flushTimeout)
		defer cancel()
		if err := provider.Shutdown(ctx); err != nil {
			log.WarnContext(ctx, "the last spans were not exported", "error", err)
		}
	}
}

// protocolIn reads the variables that the SDK leaves to the program. It returns "" if no traces are wanted.
func protocolIn(getenv func(string) string) (string, error) {
	get := func(name string) string { return strings.TrimSpace(getenv(name)) }
	forTraces := func(suffix string) (name, value string) {
		if name = "OTEL_EXPORTER_OTLP_TRACES_" + suffix; get(name) == "" {
			name = "OTEL_EXPORTER_OTLP_" + suffix
		}
		return name, get(name)
	}
	endpointName, endpoint := forTraces("ENDPOINT")
	switch exporter := strings.ToLower(get("OTEL_TRACES_EXPORTER")); {
	case strings.EqualFold(get("OTEL_SDK_DISABLED"), "true"), exporter == "none", exporter == "" && endpoint == "":
		return "", nil
	case exporter != "" && exporter != "otlp":
		return "", fmt.Errorf("OTEL_TRACES_EXPORTER is %q; it must be otlp or none", exporter)
	}
	// The exporter would ignore such an endpoint, and send to localhost. The message leaves it out, as it may hold a token.
	if endpoint != "" && !isWebURL(endpoint) {
		return "", fmt.Errorf("%s must be a URL like http://collector:4318, with no quotes around it", endpointName)
	}
	protocolName, protocol := forTraces("PROTOCOL")
	switch protocol = cmp.Or(strings.ToLower(protocol), "http/protobuf"); protocol {
	case "grpc", "http/protobuf", "http/json":
		return protocol, nil
	}
	return "", fmt.Errorf("%s is %q; it must be http/protobuf, http/json or grpc", protocolName, protocol)
}

func isWebURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
}

// newProvider connects to nothing yet. Its spans wait in a bounded queue, and are dropped when that is full, so a
// collector that is slow or down holds up no work.
func newProvider(ctx context.Context, protocol string, log *slog.Logger) (*sdk.TracerProvider, error) {
	otel.SetLogger(logr.FromSlogHandler(messagesOnly{log.Handler()}))
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { log.WarnContext(ctx, "exporting traces failed", "error", err) }))

	// What comes later wins, so OTEL_SERVICE_NAME replaces the default.
	defaults := resource.WithAttributes(
		attribute.String("service.name", "waybill"), attribute.String("service.version", version.String()))
	process, err := resource.New(ctx, defaults, resource.WithHost(), resource.WithTelemetrySDK(), resource.WithFromEnv())
	if err != nil {
		otel.Handle(err) // It has all the attributes that could be read.
	}
	var exporter sdk.SpanExporter
	if protocol == "grpc" {
		exporter, err = otlptracegrpc.New(ctx)
	} else {
		exporter, err = otlptracehttp.New(ctx)
	}
	if err != nil {
		return nil, err
	}
	return sdk.NewTracerProvider(sdk.WithBatcher(exporter), sdk.WithResource(process)), nil
}

// messagesOnly logs the SDK's complaints without their details, which quote a malformed header with its token.
type messagesOnly struct {
	slog.Handler
}

func (m messagesOnly) Handle(ctx context.Context, r slog.Record) error {
	return m.Handler.Handle(ctx, slog.NewRecord(r.Time, r.Level, "OpenTelemetry: "+r.Message, r.PC))
}
