package deploy

import (
	"encoding/json"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

// prometheus is a real one.
type prometheus struct {
	api *fixture.API
}

// scrape starts a Prometheus that scrapes a pod as the release's ServiceMonitor says, but more often.
func scrape(t *testing.T, r release, s secrets, p pod) prometheus {
	t.Helper()
	endpoint, folder := r.monitors["waybill"].Spec.Endpoints[0], t.TempDir()
	token, relabel := endpoint.Authorization.Credentials, endpoint.RelabelConfigs[0]
	config := fmt.Sprintf(`scrape_configs:
  - job_name: serviceMonitor/shop/waybill/0
    scrape_interval: 1s
    metrics_path: %s
    authorization: {credentials: %q}
    relabel_configs: [{target_label: %s, replacement: %q}]
    static_configs: [{targets: [%q]}]`,
		endpoint.Path, s[token.Name][token.Key], relabel.TargetLabel, *relabel.Replacement, p.address(t))
	require.NoError(t, os.WriteFile(filepath.Join(folder, "config"), []byte(config), 0o600))

	// It does not log which port it has taken, so it has to be given one.
	free, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, free.Close())
	start(t, nil, "prometheus", "--config.file="+folder+"/config", "--storage.tsdb.path="+folder, "--web.listen-address="+free.Addr().String())
	server := prometheus{fixture.NewAPI(t, "http://"+free.Addr().String())}
	dbtest.Eventually(t, "the pod has been scraped", func() bool {
		series, _ := server.query("up == 1")
		return len(series) > 0
	})
	return server
}

type series struct {
	Metric map[string]string
	Value  [2]json.RawMessage
}

// query returns the series of an expression that have a number. To have none is an error.
func (p prometheus) query(expression string) ([]series, error) {
	var answer struct{ Data struct{ Result []series } }
	body := p.api.Send("GET /api/v1/query?query="+url.QueryEscape(expression), nil, nil).Body
	_ = json.Unmarshal([]byte(body), &answer) // The error below has the body.
	found := slices.DeleteFunc(answer.Data.Result, func(s series) bool { return string(s.Value[1]) == `"NaN"` })
	if len(found) == 0 {
		return nil, fmt.Errorf("%s has no data: %s", expression, body)
	}
	return found, nil
}

var (
	selectorPattern = regexp.MustCompile(`(\w+)\{((?:[^}"]|"[^"]*")*)\}`)
	matcherPattern  = regexp.MustCompile(`(\w+)(=|!=|=~|!~)"([^"]*)"`)
	groupingPattern = regexp.MustCompile(`by \(([^)]*)\)`)
	legendPattern   = regexp.MustCompile(`\{\{(\w+)\}\}`)
)

// check requires an expression to have data, with the labels that its legend shows. PromQL takes an unknown label for
// an empty one, so that is not enough: each value in a selector, and each label that is grouped by, must exist too.
func (p prometheus) check(expression, legend string) error {
	found, err := p.query(expression)
	if err != nil {
		return err
	}
	for _, label := range legendPattern.FindAllStringSubmatch(legend, -1) {
		if found[0].Metric[label[1]] == "" {
			return fmt.Errorf("%s has no label %s for its legend", expression, label[1])
		}
	}
	for _, selector := range selectorPattern.FindAllStringSubmatch(expression, -1) {
		for _, matcher := range matchersImpliedBy(expression, selector[2]) {
			if _, err := p.query(selector[1] + "{" + matcher + "}"); err != nil {
				return err
			}
		}
	}
	return nil
}

// matchersImpliedBy returns a matcher for each label or value that an expression takes one of its metrics to have.
func matchersImpliedBy(expression, matchers string) (implied []string) {
	for _, matcher := range matcherPattern.FindAllStringSubmatch(matchers, -1) {
		label, operator := matcher[1], "="
		if strings.HasSuffix(matcher[2], "~") {
			operator = "=~"
		}
		for value := range strings.SplitSeq(matcher[3], "|") {
			implied = append(implied, fmt.Sprintf(`%[1]s!="", %[1]s%s"%s"`, label, operator, value))
		}
	}
	for _, grouping := range groupingPattern.FindAllStringSubmatch(expression, -1) {
		for label := range strings.SplitSeq(grouping[1], ",") {
			implied = append(implied, label+`!=""`)
		}
	}
	return implied
}
