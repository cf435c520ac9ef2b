package awstest

import (
	"cmp"
	"slices"
)

func (r request) findRepository(name string) (wireObject, error) {
	// A fixture repository with another account's registryId models a policy that grants cross-account access.
	index := slices.IndexFunc(r.fixture.Repositories, func(repository wireObject) bool {
		return repository.lookupString("repositoryName") == name && cmp.Or(repository.lookupString("registryId"), r.fixture.Account) == r.lookupString("registryId")
	})
	if index < 0 && r.lookupString("registryId") != r.fixture.Account {
		return nil, faultErrors[Denied]
	}
	if index < 0 {
		return nil, newClientError("RepositoryNotFoundException", name)
	}
	return r.fixture.Repositories[index], nil
}

func describeRepositories(r request) (any, error) {
	var repositories []wireObject
	for _, name := range r.lookupStrings("repositoryNames") {
		repository, err := r.findRepository(name)
		if err != nil {
			return nil, err
		}
		repositories = append(repositories, repository.omitKeys("images"))
	}
	return wireObject{"repositories": repositories}, validateBatchSize(repositories, 100)
}

func describeImages(r request) (any, error) {
	repository, err := r.findRepository(r.lookupString("repositoryName"))
	if err != nil {
		return nil, err
	}
	images := filterObjects(repository.lookupObjects("images"), func(image wireObject) bool {
		return image.lookupString("imageStatus") == "ACTIVE" || r.wireObject.lookupObject("filter").lookupString("imageStatus") == "ANY"
	})
	if len(r.lookupObjects("imageIds")) == 0 {
		return paginate(r.fixture, "imageDetails", images, r.lookupString("nextToken"), "nextToken"), nil
	}
	var details []wireObject
	for _, id := range r.lookupObjects("imageIds") {
		matching := filterObjects(images, func(image wireObject) bool {
			return image["imageDigest"] == id["imageDigest"] || slices.Contains(image.lookupStrings("imageTags"), id.lookupString("imageTag"))
		})
		if details = append(details, matching...); len(matching) == 0 {
			return nil, newClientError("ImageNotFoundException", "no such image")
		}
	}
	return wireObject{"imageDetails": details}, validateBatchSize(details, 100)
}

func getLifecyclePolicy(r request) (any, error) {
	repository, err := r.findRepository(r.lookupString("repositoryName"))
	if err == nil && repository["lifecyclePolicyText"] == nil {
		err = newClientError("LifecyclePolicyNotFoundException", "no policy")
	}
	return repository.omitKeys("images"), err
}

func describeCacheRules(r request) (any, error) {
	if r.lookupString("registryId") != r.fixture.Account {
		return nil, faultErrors[Denied]
	}
	return wireObject{"pullThroughCacheRules": r.fixture.PullThroughCacheRules}, nil
}
