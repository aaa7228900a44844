data "farrier_all_namespaces" "prod" {
  cluster = "prod"
}

output "namespaces" {
  value = data.farrier_all_namespaces.prod.namespaces
}
