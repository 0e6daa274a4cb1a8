//go:build unix

package brokers

import (
	"crypto/md5"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/waybillhq/waybill/internal/base/units"
)

const sqsKeyID = "AKIDEXAMPLE"

// These are the rules of the SQS API reference.
var (
	sqsText          = regexp.MustCompile(`^[\t\n\r\x{20}-\x{D7FF}\x{E000}-\x{FFFD}\x{10000}-\x{10FFFF}]+$`)
	sqsAttributeName = regexp.MustCompile(`^[\w-]+(\.[\w-]+)*$`)
	sqsID            = regexp.MustCompile(`^[!-~]{1,128}$`)
)

// fakeSQS is SendMessageBatch for the queues events and events.fifo. It answers a body of "fail:CODE" with that code for
// its entry, and one of "fail all:CODE" with that code for its request.
type fakeSQS struct {
	host string

	mu           sync.Mutex
	taken        []sqsEntry
	largestBatch int
}

type sqsEntry struct {
	ID                     string `json:"Id"`
	MessageBody            string
	MessageGroupID         string `json:"MessageGroupId"`
	MessageDeduplicationID string `json:"MessageDeduplicationId"`
	MessageAttributes      map[string]struct{ DataType, StringValue string }
}

type sqsRequest struct {
	QueueURL string `json:"QueueUrl"`
	Entries  []sqsEntry
}

func newFakeSQS(t *testing.T) *fakeSQS {
	f := &fakeSQS{}
	server := httptest.NewServer(f)
	t.Cleanup(server.Close)
	f.host = server.Listener.Addr().String()
	return f
}

func (f *fakeSQS) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/x-amz-json-1.0")
	var request sqsRequest
	code := "InvalidAction"
	if json.NewDecoder(r.Body).Decode(&request) == nil && r.Header.Get("X-Amz-Target") == "AmazonSQS.SendMessageBatch" {
		code = request.mistake(r.Header.Get("Authorization"))
	}
	if code != "" {
		w.WriteHeader(http.StatusBadRequest)
		_ = json.NewEncoder(w).Encode(map[string]string{"__type": "com.amazonaws.sqs#" + code, "message": "as the fake says"})
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.largestBatch = max(f.largestBatch, len(request.Entries))
	answer, isFIFO := map[string][]map[string]any{}, strings.HasSuffix(request.QueueURL, ".fifo")
	for _, entry := range request.Entries {
		if code := entry.mistake(isFIFO); code != "" {
			answer["Failed"] = append(answer["Failed"], map[string]any{"Id": entry.ID, "Code": code, "SenderFault": true})
			continue
		}
		isRepeat := func(other sqsEntry) bool { return other.MessageDeduplicationID == entry.MessageDeduplicationID }
		if !isFIFO || !slices.ContainsFunc(f.taken, isRepeat) {
			f.taken = append(f.taken, entry)
		}
		sum := fmt.Sprintf("%x", md5.Sum([]byte(entry.MessageBody)))
		answer["Successful"] = append(answer["Successful"], map[string]any{"Id": entry.ID, "MessageId": "m", "MD5OfMessageBody": sum})
	}
	_ = json.NewEncoder(w).Encode(answer)
}

func (r sqsRequest) mistake(authorization string) string {
	size := 0
	for _, entry := range r.Entries {
		if code, fails := strings.CutPrefix(entry.MessageBody, "fail all:"); fails {
			return code
		}
		size += len(entry.MessageBody)
	}
	switch {
	case !strings.Contains(authorization, "Credential="+sqsKeyID+"/") || !strings.Contains(authorization, "/eu-west-1/sqs/"):
		return "InvalidClientTokenId"
	case !strings.HasSuffix(strings.TrimSuffix(r.QueueURL, ".fifo"), "/123456789012/events"):
		return "QueueDoesNotExist"
	case len(r.Entries) > 10:
		return "TooManyEntriesInBatchRequest"
	case size > units.MiB:
		return "BatchRequestTooLong"
	}
	return ""
}

func (e sqsEntry) mistake(isFIFO bool) string {
	if code, fails := strings.CutPrefix(e.MessageBody, "fail:"); fails {
		return code
	}
	for name, attribute := range e.MessageAttributes {
		if !sqsAttributeName.MatchString(name) || !sqsText.MatchString(attribute.StringValue) || attribute.DataType != "String" {
			return "InvalidParameterValue"
		}
	}
	switch {
	case !sqsText.MatchString(e.MessageBody):
		return "InvalidMessageContents"
	case len(e.MessageAttributes) > 10, isFIFO != sqsID.MatchString(e.MessageDeduplicationID), isFIFO && !sqsID.MatchString(e.MessageGroupID):
		return "InvalidParameterValue"
	}
	return ""
}

func (f *fakeSQS) entries() (taken []sqsEntry, largestBatch int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.taken), f.largestBatch
}
