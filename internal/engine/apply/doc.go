// Package apply manages whole Kubernetes objects by server-side apply.
//
// A [Spec] says what an object should be, and a [State] remembers what was made of it. An object that Farrier created
// carries [OwnerAnnotation], with the owner id that the state has too. Only that mark allows a delete. An object that was there before can
// be adopted: it is then written through claims, which give back what they displaced. Write-only values are claims
// too, whoever owns the object.
package apply
