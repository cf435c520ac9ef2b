package awstest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

const (
	blobPath = "/blobs/"
	// Download is the action name of an image configuration download in InjectFaults and TakeCallCounts.
	Download = "download"
)

// imageConfigs maps a platform to the configuration blob of a single-platform image.
var imageConfigs = map[string]string{
	"linux/amd64": `{"os":"linux","architecture":"amd64","config":{"Env":["TOKEN=canary-image"]}}`,
	"linux/arm64": `{"os":"linux","architecture":"arm64","variant":"v8"}`,
}

func computeDigest(content string) string {
	return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(content)))
}

// batchGetImage returns an image index if the fixture image has several "platforms". The default platform is linux/amd64.
func batchGetImage(r request) (any, error) {
	repository, err := r.findRepository(r.lookupString("repositoryName"))
	if err != nil {
		return nil, err
	}
	var images []wireObject
	for _, id := range r.lookupObjects("imageIds") {
		image := findByName(repository.lookupObjects("images"), "imageDigest", id.lookupString("imageDigest"))
		if image == nil {
			continue
		}
		config := imageConfigs[append(image.lookupStrings("platforms"), "linux/amd64")[0]]
		manifest := wireObject{"config": wireObject{"digest": computeDigest(config), "size": len(config)}}
		if platforms := image.lookupStrings("platforms"); len(platforms) > 1 {
			var entries []wireObject
			for _, platform := range platforms {
				system, architecture, _ := strings.Cut(platform, "/")
				entries = append(entries, wireObject{"digest": computeDigest(platform), "platform": wireObject{"os": system, "architecture": architecture}})
			}
			manifest = wireObject{"manifests": entries}
		}
		encoded, _ := json.Marshal(manifest) // cannot fail: the manifest has only strings and numbers
		images = append(images, wireObject{"imageId": id, "imageManifest": string(encoded)})
	}
	return wireObject{"images": images}, nil
}

func getDownloadURL(r request) (any, error) {
	return wireObject{"downloadUrl": "http://" + r.host + blobPath + r.lookupString("layerDigest") + "?X-Amz-Signature=canary-signature"}, nil
}

// serveBlob rejects a presigned request that also has credential headers, as S3 does.
func (s *Server) serveBlob(w http.ResponseWriter, r *http.Request) {
	fault := s.recordCall(Download)
	if fault == Hang {
		<-r.Context().Done()
		return
	}
	for _, config := range imageConfigs {
		if r.URL.Path == blobPath+computeDigest(config) && r.Header.Get("Authorization")+r.Header.Get("X-Amz-Security-Token") == "" && fault != Denied {
			if fault == Truncated {
				config = config[:len(config)/2]
			}
			_, _ = w.Write([]byte(config)) // the client may have disconnected
			return
		}
	}
	http.Error(w, "denied", http.StatusForbidden)
}
