package s3test

import (
	"crypto/rand"
	"encoding/xml"
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

// smallestPart is the least that S3 takes for any part but the last.
const smallestPart = 5 << 20

type upload struct {
	key    string
	header http.Header
	parts  map[int][]byte
}

// Unfinished returns the number of multipart uploads that were neither completed nor aborted.
func (s *Server) Unfinished() int {
	s.mutex.Lock()
	defer s.mutex.Unlock()

	return len(s.uploads)
}

func (s *Server) multipart(w http.ResponseWriter, r *http.Request, key string, body []byte) {
	s.mutex.Lock()
	defer s.mutex.Unlock()

	query := r.URL.Query()
	id := query.Get("uploadId")

	switch u := s.uploads[id]; {
	case query.Has("uploads"):
		id = rand.Text()
		s.uploads[id] = &upload{key: key, header: r.Header, parts: map[int][]byte{}}
		fmt.Fprintf(w, "<InitiateMultipartUploadResult><UploadId>%s</UploadId></InitiateMultipartUploadResult>", id)
	case u == nil:
		Refuse(w, http.StatusNotFound, "NoSuchUpload")
	case r.Method == http.MethodPut:
		number, _ := strconv.Atoi(query.Get("partNumber"))
		u.parts[number] = body
		w.Header().Set("ETag", etagOf(body))
	case r.Method == http.MethodDelete:
		delete(s.uploads, id)
		w.WriteHeader(http.StatusNoContent)
	default:
		s.complete(w, id, body)
	}
}

func (s *Server) complete(w http.ResponseWriter, id string, body []byte) {
	var listed struct {
		Part []struct {
			PartNumber int
			ETag       string
		}
	}

	if xml.Unmarshal(body, &listed) != nil {
		Refuse(w, http.StatusBadRequest, "MalformedXML")

		return
	}

	var content []byte

	for i, part := range listed.Part {
		stored := s.uploads[id].parts[part.PartNumber]
		if !strings.Contains(etagOf(stored), part.ETag) || len(stored) < smallestPart && i < len(listed.Part)-1 {
			Refuse(w, http.StatusBadRequest, "InvalidPart")

			return
		}

		content = append(content, stored...)
	}

	s.store(s.uploads[id].key, content, s.uploads[id].header)
	delete(s.uploads, id)
	fmt.Fprintf(w, "<CompleteMultipartUploadResult><Bucket>%s</Bucket></CompleteMultipartUploadResult>", Bucket)
}
