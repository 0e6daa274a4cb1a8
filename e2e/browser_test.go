//go:build browser

package e2e

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/testkit/dbtest"
)

// browser is a tab of headless Chromium. Its methods fail the test on any error.
type browser struct {
	t    *testing.T
	ctx  context.Context //nolint:containedctx // It is how chromedp names a tab.
	site string

	mu       sync.Mutex
	messages []string
}

// expected matches advice, which varies by version, and the status of a form with a mistake.
var expected = regexp.MustCompile(`^\[DOM\]|status of 422`)

func openBrowser(t *testing.T, site string) *browser {
	t.Helper()
	program, err := exec.LookPath("chromium")
	if err != nil {
		program, err = exec.LookPath("google-chrome")
	}
	if err != nil {
		require.NotEqual(t, "true", os.Getenv("CI"), "there is no chromium on PATH")
		t.Skip("THE CONSOLE IS NOT TESTED IN A BROWSER: there is no chromium on PATH")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.WSURLReadTimeout(dbtest.Patience),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("ignore-certificate-errors", true), chromedp.Flag("test-third-party-cookie-phaseout", true),
		chromedp.Flag("disable-site-isolation-trials", true),                                               // The tab then reaches into its frames.
		chromedp.Flag("host-resolver-rules", "MAP app.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")) // It reaches only what the test has started.
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox) // It does not start otherwise.
	}
	bounded, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), 10*dbtest.Patience)
	t.Cleanup(cancel)
	allocator, stop := chromedp.NewExecAllocator(bounded, options...)
	t.Cleanup(stop)
	tab, closeTab := chromedp.NewContext(allocator)
	t.Cleanup(closeTab)

	b := &browser{t: t, ctx: tab, site: site}
	b.look("light", 1280)
	messages := chromedp.Console(tab)
	go func() {
		for message, err := range messages {
			if b.mu.Lock(); err == nil && !expected.MatchString(message.Text) {
				b.messages = append(b.messages, message.Text)
			}
			b.mu.Unlock()
		}
	}()
	return b
}

// look sets the colour scheme and the window's width.
func (b *browser) look(scheme string, width int64) {
	b.t.Helper()
	require.NoError(b.t, chromedp.Do(b.ctx, chromedp.EmulateViewport(width, 800)))
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	require.NoError(b.t, err)
}

func (b *browser) load(step chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	_, err := chromedp.RunResponse(b.ctx, step)
	require.NoError(b.t, err)
}

func (b *browser) open(path string) {
	b.t.Helper()
	b.load(chromedp.Navigate(b.site + path))
}

func (b *browser) fill(selector, text string) {
	b.t.Helper()
	require.NoError(b.t, chromedp.Do(b.ctx, chromedp.SendKeys(chromedp.CSS(selector), text)))
}

// tick clicks something that loads no page.
func (b *browser) tick(selector string) {
	b.t.Helper()
	require.NoError(b.t, chromedp.Do(b.ctx, chromedp.Click(chromedp.CSS(selector))))
}

// follow clicks something that does.
func (b *browser) follow(selector string) {
	b.t.Helper()
	b.load(chromedp.Click(chromedp.CSS(selector)))
}

func (b *browser) logIn(token string) {
	b.t.Helper()
	b.fill("[name=token]", token)
	b.follow(".login button")
}

func evaluate[T any](b *browser, expression string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression))
	require.NoError(b.t, err)
	return value
}

func (b *browser) text(selector string) string {
	b.t.Helper()
	return evaluate[string](b, "document.querySelector(`"+selector+"`).innerText")
}

// audit requires that axe-core finds no violation of any of its rules.
func (b *browser) audit(name string) {
	b.t.Helper()
	axe, err := os.ReadFile(os.Getenv("WAYBILL_TEST_AXE"))
	require.NoError(b.t, err, "make test-browser installs axe-core")
	const run = `;axe.run({preload: false}).then(found => found.violations.flatMap(v => v.nodes.map(n => v.id + ": " + n.html + n.failureSummary)))`
	violations, err := chromedp.Run(b.ctx, chromedp.Evaluate[[]string](string(axe)+run, chromedp.EvalAwaitPromise))
	require.NoError(b.t, err)
	assert.Empty(b.t, violations, name)
}

// press types keys into whatever has the focus.
func (b *browser) press(keys string) {
	b.t.Helper()
	require.NoError(b.t, chromedp.Do(b.ctx, chromedp.KeyEvent(keys)))
}

// tabTo presses Tab until an element has the focus.
func (b *browser) tabTo(selector string) {
	b.t.Helper()
	for presses := 0; !evaluate[bool](b, "document.activeElement.matches(`"+selector+"`)"); presses++ {
		require.Less(b.t, presses, 60, "Tab does not reach %s", selector)
		b.press("\t")
	}
}

// inFrame evaluates an expression in the page's one frame, which may be of another site. It fails while that is loading.
func (b *browser) inFrame(expression string) (string, error) {
	tree, err := chromedp.Call(b.ctx, page.GetFrameTree, cdp.Empty{})
	if err != nil || len(tree.FrameTree.ChildFrames) == 0 {
		return "", cmp.Or(err, errors.New("there is no frame"))
	}
	world, err := chromedp.Call(b.ctx, page.CreateIsolatedWorld, page.CreateIsolatedWorldParams{FrameID: tree.FrameTree.ChildFrames[0].Frame.ID})
	if err != nil {
		return "", err
	}
	return chromedp.Run(b.ctx, chromedp.Evaluate[string](expression, func(p *runtime.EvaluateParams) { p.ContextID = world.ExecutionContextID }))
}

// inspect requires that the page fits its window, and that the browser has complained of nothing, as it would of anything that
// the policy forbids. It saves a picture if WAYBILL_TEST_SCREENSHOTS names a folder.
func (b *browser) inspect(name string) {
	b.t.Helper()
	if folder := os.Getenv("WAYBILL_TEST_SCREENSHOTS"); folder != "" {
		picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
		require.NoError(b.t, err)
		require.NoError(b.t, os.WriteFile(filepath.Join(folder, name+".png"), picture, 0o600))
	}
	require.Zero(b.t, evaluate[int](b, "document.documentElement.scrollWidth - document.documentElement.clientWidth"), "%s is wider than its window", name)
	b.mu.Lock()
	defer b.mu.Unlock()
	require.Empty(b.t, b.messages, name)
}
