package deploy

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
)

const (
	splitRoles = "--values=testdata/roles.yaml"
	everything = "--values=testdata/everything.yaml"
)

// selectedBy returns the names of the Deployments and jobs whose pods a selector matches.
func (r release) selectedBy(selector map[string]string) (names []string) {
	for name, pod := range r.templates() {
		if labels.SelectorFromSet(selector).Matches(labels.Set(pod.Labels)) {
			names = append(names, name)
		}
	}
	return names
}

func TestChartRendersValidObjectsThatSelectOnlyTheirOwnPods(t *testing.T) {
	t.Parallel()
	for _, values := range []string{"--set=replicas=2", splitRoles, everything} {
		must(t, "helm", helm("lint", "--strict", values)...)
		r := render(t, values)
		require.NotEmpty(t, r.deployments)
		for name, deployment := range r.deployments {
			require.Equal(t, []string{name}, r.selectedBy(deployment.Spec.Selector.MatchLabels))
			require.Equal(t, []string{name}, r.selectedBy(r.services[name].Spec.Selector))
			require.Equal(t, deployment.Spec.Template.Spec.Containers[0].Ports[0].Name, r.services[name].Spec.Ports[0].TargetPort.StrVal)
			require.Equal(t, []string{name}, r.selectedBy(deployment.Spec.Template.Spec.TopologySpreadConstraints[0].LabelSelector.MatchLabels))
			require.Zero(t, deployment.Spec.Strategy.RollingUpdate.MaxUnavailable.IntValue())
			require.Greater(t, *deployment.Spec.ProgressDeadlineSeconds, deployment.Spec.MinReadySeconds)
		}
		for name, budget := range r.budgets {
			require.Equal(t, []string{name}, r.selectedBy(budget.Spec.Selector.MatchLabels))
		}
		for _, monitor := range r.monitors {
			for _, service := range r.services {
				require.Subset(t, service.Labels, monitor.Spec.Selector.MatchLabels)
				require.Equal(t, service.Spec.Ports[0].Name, monitor.Spec.Endpoints[0].Port)
			}
		}
		for _, pod := range r.templates() {
			requireLockedDown(t, pod.Spec)
		}
	}
}

// requireLockedDown asks for the Pod Security Standard "restricted", a read-only root, and no token of Kubernetes' API.
func requireLockedDown(t *testing.T, pod core.PodSpec) {
	t.Helper()
	require.True(t, *pod.SecurityContext.RunAsNonRoot)
	require.Equal(t, core.SeccompProfileTypeRuntimeDefault, pod.SecurityContext.SeccompProfile.Type)
	require.False(t, *pod.AutomountServiceAccountToken)
	require.Equal(t, &core.SecurityContext{
		ReadOnlyRootFilesystem: new(true), AllowPrivilegeEscalation: new(false), Capabilities: &core.Capabilities{Drop: []core.Capability{"ALL"}},
	}, pod.Containers[0].SecurityContext)
	require.Equal(t, int32(0o440), *pod.Volumes[1].Projected.DefaultMode)
}

func TestExtraDeploymentsHaveTheirOwnValuesAndOtherwiseTheMainOnes(t *testing.T) {
	t.Parallel()
	r := render(t, splitRoles, "--set=replicas=4,service.type=NodePort")
	for name, want := range map[string]struct {
		replicas int32
		service  core.ServiceType
	}{"waybill": {4, "NodePort"}, "waybill-ingest": {3, "LoadBalancer"}, "waybill-portal": {4, "ClusterIP"}, "waybill-background": {0, "ClusterIP"}} {
		require.Equal(t, want.replicas, *r.deployments[name].Spec.Replicas, name)
		require.Equal(t, want.service, r.services[name].Spec.Type, name)
	}
	require.ElementsMatch(t, []string{"waybill", "waybill-ingest", "waybill-portal"}, slices.Collect(maps.Keys(r.budgets)))
	require.Empty(t, r.jobs)
	require.Empty(t, r.monitors)
}

func TestChangeOfConfigRollsThePods(t *testing.T) {
	t.Parallel()
	require.NotEqual(t, render(t).templates(), render(t, "--set=config.log.level=debug").templates())
}

func TestMistakeInTheValuesIsRefusedByName(t *testing.T) {
	t.Parallel()
	for values, want := range map[string]string{
		"replica=3":                            "replica",
		"drain.delay=30":                       "delay",
		"drain.delaySeconds=0":                 "delaySeconds",
		"roles={ingest,sendr}":                 "sender",
		"secrets.db_pasword.name=a":            "db_pasword",
		"secrets.secret_key=null":              "secret_key",
		"schemaJob.db.name=owner":              "key",
		"securityContext.readOnlyRoot=false":   "readOnlyRoot",
		"extraDeployments.in.replicas=3":       "roles",
		"extraDeployments.main.roles={api}":    "cannot have main",
		"image.tag=":                           "set image.repository, and image.tag",
		"config.schema.url=postgres://a:b@c/d": "config cannot have schema.url; use the value secrets.schema_url",
		"env.WAYBILL_SHUTDOWN_DELAY=5m":        "env cannot have WAYBILL_SHUTDOWN_DELAY; use the value drain.delaySeconds",
		"config.sources[0].secret=s3cret":      "would be in a ConfigMap",
		"extraDeployments.in.roles={api},extraDeployments.in.replica=1": "replica",
	} {
		_, err := outputOf(t, "helm", helm("template", "--set="+values)...)
		require.ErrorContains(t, err, want, values)
	}
}

func TestChartKnowsEveryRoleAndEverySecretOfTheBinary(t *testing.T) {
	t.Parallel()
	_, err := outputOf(t, "waybill", "serve", "--roles=?")
	require.Error(t, err)
	_, choices, _ := strings.Cut(err.Error(), "none")
	roles := slices.DeleteFunc(regexp.MustCompile(`[a-z]+`).FindAllString(choices, -1), func(word string) bool { return word == "or" })
	render(t, "--set=roles={"+strings.Join(roles, ",")+"}")

	var variables []string
	for _, pod := range render(t, everything).templates() {
		for _, variable := range pod.Spec.Containers[0].Env {
			variables = append(variables, variable.Name)
		}
	}
	files := regexp.MustCompile(`WAYBILL_\w+_FILE`).FindAllString(must(t, "waybill", "serve", "--help"), -1)
	require.NotEmpty(t, files)
	require.Subset(t, append(variables, "WAYBILL_TOKEN_FILE"), files) // That one is for commands.
}
