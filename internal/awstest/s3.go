package awstest

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// PutObject stores content as the S3 object name, which has the form "BUCKET/KEY".
func (s *Server) PutObject(name string, content []byte) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.objects[name] = content
}

func parseS3Action(r *http.Request) string {
	if r.URL.Query().Has("list-type") {
		return "ListBucket"
	}
	return "GetObject"
}

func (s *Server) handleS3Request(r *http.Request) (any, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	name, query := strings.TrimPrefix(r.URL.Path, "/"), r.URL.Query()
	if !query.Has("list-type") {
		if content, ok := s.objects[name]; ok {
			return content, nil
		}
		return nil, &apiError{http.StatusNotFound, "NoSuchKey", "no such key"}
	}
	var entries []string
	for _, objectName := range slices.Sorted(maps.Keys(s.objects)) {
		rest, matches := strings.CutPrefix(objectName, strings.TrimSuffix(name, "/")+"/"+query.Get("prefix"))
		if matches {
			entries = append(entries, encodeXML(wireObject{"Contents": wireObject{"Key": query.Get("prefix") + rest, "Size": len(s.objects[objectName])}}))
		}
	}
	return fmt.Appendf(nil, "<ListBucketResult>%s</ListBucketResult>", strings.Join(entries, "")), nil
}
