// Package deploy tests what is in the folder deploy, and the Dockerfile. make test-deploy runs it with helm, Prometheus
// and the binary on PATH, and make test-image with buildah. It is a module of its own, because of Kubernetes'
// types.
package deploy
