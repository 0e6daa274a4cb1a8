package main

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"

	"github.com/waybillhq/waybill"
)

// A real service would read these from its secret store.
const (
	demoSecretKey    = "dGhpcyBrZXkgaXMgb25seSBmb3IgdGhlIGRlbW8uLi4=" //nolint:gosec // It protects nothing.
	demoGitHubSecret = "only for the demo"
)

// demo runs the service between a pretend GitHub and a pretend chat, and prints what each of them sees.
func demo(ctx context.Context, db database, out io.Writer) error {
	messages := make(chan string, 100)
	chat := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var envelope struct {
			Type string
			Data json.RawMessage
		}
		if json.NewDecoder(r.Body).Decode(&envelope) == nil {
			messages <- envelope.Type + " " + string(envelope.Data)
		}
	}))
	defer chat.Close()

	options := waybill.Options{SecretKey: demoSecretKey}
	options.Sender.AllowNetworks = []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")} // The chat is on this machine.
	s, err := open(ctx, db, settings{Options: options, gitHubSecret: demoGitHubSecret, chatURL: chat.URL})
	if err != nil {
		return err
	}
	defer s.client.Close()
	server := httptest.NewServer(s.handler())
	defer server.Close()

	ctx, stop := context.WithCancel(ctx)
	worked := make(chan error, 1)
	go func() {
		defer stop()
		worked <- s.work(ctx)
	}()
	err = story{out: out, hookURL: server.URL + "/hooks/github", chat: messages, client: s.client}.tell(ctx)
	stop()
	return errors.Join(err, <-worked)
}

type story struct {
	out     io.Writer
	hookURL string
	chat    <-chan string
	client  *waybill.Client
}

func (s story) tell(ctx context.Context) error {
	steps := []func() error{
		func() error { return s.post(ctx, "opened", "a1b2c3") },
		func() error { return s.post(ctx, "synchronize", "d4e5f6") },
		func() error { return s.hear(ctx, "d4e5f6") },
		func() error {
			fmt.Fprintln(s.out, "you:    run the nightly report now")
			_, err := s.client.RunSchedule(ctx, nightly)
			return err
		},
		func() error { return s.hear(ctx, "preview.report") },
		func() error { return s.post(ctx, "closed", "d4e5f6") },
		func() error { return s.hear(ctx, "preview.removed") },
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// post sends a webhook as GitHub would.
func (s story) post(ctx context.Context, action, commit string) error {
	fmt.Fprintf(s.out, "GitHub: acme/shop#42 %s at %s\n", action, commit)
	body := fmt.Sprintf(`{"action": %q, "repository": {"full_name": "acme/shop"}, `+
		`"pull_request": {"number": 42, "head": {"sha": %q}}}`, action, commit)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.hookURL, strings.NewReader(body))
	if err != nil {
		return err
	}
	signature := hmac.New(sha256.New, []byte(demoGitHubSecret))
	signature.Write([]byte(body))
	request.Header.Set("X-Hub-Signature-256", fmt.Sprintf("sha256=%x", signature.Sum(nil)))
	request.Header.Set("X-GitHub-Event", "pull_request")
	request.Header.Set("X-GitHub-Delivery", rand.Text())
	request.Header.Set("Content-Type", "application/json")
	answer, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer answer.Body.Close()
	if answer.StatusCode != http.StatusOK {
		return fmt.Errorf("the webhook was answered with %s", answer.Status)
	}
	return nil
}

// hear prints the chat's messages, up to the one that has a text.
func (s story) hear(ctx context.Context, text string) error {
	for {
		select {
		case message := <-s.chat:
			if fmt.Fprintln(s.out, "chat:  ", message); strings.Contains(message, text) {
				return nil
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
