# The rest of services/web/ is out of scope. A slip into its docs only warns.
allowed_paths: ["src/**", "tests/**", "package.json", "package-lock.json"]
warn_paths: ["docs/**"]
max_files_changed: 15
