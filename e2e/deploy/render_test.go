package deploy

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	monitoring "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1"
	"github.com/stretchr/testify/require"
	apps "k8s.io/api/apps/v1"
	batch "k8s.io/api/batch/v1"
	core "k8s.io/api/core/v1"
	policy "k8s.io/api/policy/v1"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/json"
	"sigs.k8s.io/yaml"
)

const (
	checkout = "../.."
	chart    = checkout + "/deploy/helm/waybill"
)

// program finds a program on PATH. Without it the test is skipped, except in CI.
func program(t *testing.T, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil && os.Getenv("CI") != "true" {
		t.Skipf("%s is not on PATH; run this test with make", name)
	}
	require.NoError(t, err)
	return path
}

// outputOf returns a program's standard output. Its error has the standard error.
func outputOf(t *testing.T, name string, args ...string) (string, error) {
	t.Helper()
	var stderr bytes.Buffer
	command := exec.CommandContext(t.Context(), program(t, name), args...)
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		err = errors.Join(err, errors.New(string(output)+stderr.String()))
	}
	return string(output), err
}

// must is outputOf for a program that has to succeed.
func must(t *testing.T, name string, args ...string) string {
	t.Helper()
	output, err := outputOf(t, name, args...)
	require.NoError(t, err, "%s %q", name, args)
	return strings.TrimSpace(output)
}

// helm returns the arguments of lint or template for the chart, with an image and the given values.
func helm(command string, values ...string) []string {
	args := []string{command, chart, "--namespace=shop", "--set=image.repository=registry.example.com/waybill,image.tag=v1"}
	if command == "template" {
		args = append(args, "--name-template=waybill")
	}
	return append(args, values...)
}

// release is what the chart renders, by name.
type release struct {
	deployments map[string]apps.Deployment
	services    map[string]core.Service
	configMaps  map[string]core.ConfigMap
	budgets     map[string]policy.PodDisruptionBudget
	jobs        map[string]batch.Job
	monitors    map[string]monitoring.ServiceMonitor
}

func render(t *testing.T, values ...string) (r release) {
	t.Helper()
	for _, document := range regexp.MustCompile(`(?m)^---$`).Split(must(t, "helm", helm("template", values...)...), -1)[1:] {
		text, err := yaml.YAMLToJSONStrict([]byte(document))
		require.NoError(t, err, document)
		var head meta.PartialObjectMetadata
		require.NoError(t, json.UnmarshalCaseSensitivePreserveInts(text, &head))
		require.Equal(t, "shop", head.Namespace, document)
		require.LessOrEqual(t, len(head.Name), 63)
		switch kind := head.APIVersion + " " + head.Kind; kind {
		case "apps/v1 Deployment":
			decode(t, text, head.Name, &r.deployments)
		case "v1 Service":
			decode(t, text, head.Name, &r.services)
		case "v1 ConfigMap":
			decode(t, text, head.Name, &r.configMaps)
		case "policy/v1 PodDisruptionBudget":
			decode(t, text, head.Name, &r.budgets)
		case "batch/v1 Job":
			decode(t, text, head.Name, &r.jobs)
		case "monitoring.coreos.com/v1 ServiceMonitor":
			decode(t, text, head.Name, &r.monitors)
		default:
			t.Fatalf("the chart has a %s, which is not checked", kind)
		}
	}
	return r
}

// decode is as strict as an API server: a field that is unknown, repeated or in the wrong case is an error.
func decode[T any](t *testing.T, text []byte, name string, into *map[string]T) {
	t.Helper()
	var object T
	unknown, err := json.UnmarshalStrict(text, &object)
	require.NoError(t, errors.Join(append(unknown, err)...), string(text))
	require.NotContains(t, *into, name)
	if *into == nil {
		*into = map[string]T{}
	}
	(*into)[name] = object
}

// templates returns the pods of the Deployments and the jobs.
func (r release) templates() map[string]core.PodTemplateSpec {
	all := map[string]core.PodTemplateSpec{}
	for name, deployment := range r.deployments {
		all[name] = deployment.Spec.Template
	}
	for name, job := range r.jobs {
		all[name] = job.Spec.Template
	}
	return all
}
