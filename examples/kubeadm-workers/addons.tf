resource "farrier_manifest" "addon" {
  for_each = {
    for object in provider::farrier::manifest_decode_multi(file("${path.module}/addons.yaml")) :
    "${object.kind}/${object.metadata.name}" => object
  }
  cluster  = "lab"
  manifest = each.value
}
