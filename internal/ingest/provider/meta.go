package provider

import (
	"crypto/sha256"
	"errors"
	"fmt"
)

// meta is Facebook, Instagram, Messenger and WhatsApp. It signs as GitHub does.
var meta = githubFormat.complete(Provider{
	sign:       signGitHub,
	describe:   byDigest("object"),
	replyToGet: replyToMeta,
	headers:    []string{"x-hub-signature*", "facebook-api-version"},
})

// HashVerifyToken returns what is stored of the token in Meta's handshake. An empty token is none.
func HashVerifyToken(token string) string {
	if token == "" {
		return ""
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(token)))
}

// replyToMeta answers the check of the URL. That has a token of its own, since a query ends up in the logs of proxies.
func replyToMeta(r request) (Reply, error) {
	mode, isHandshake := r.parameter("hub.mode")
	token, _ := r.parameter("hub.verify_token")
	switch {
	case !isHandshake:
		return Reply{}, nil
	case mode != "subscribe":
		return Reply{}, invalid("the handshake's hub.mode is not subscribe")
	case r.verifyToken == "":
		return Reply{}, errors.New("the source has no verify_token; give it the one that you give Meta")
	case !isSecret(HashVerifyToken(token), r.verifyToken):
		return Reply{}, errors.New("the hub.verify_token is not the source's verify_token")
	}
	challenge, _ := r.parameter("hub.challenge")
	return echo("hub.challenge", challenge)
}
