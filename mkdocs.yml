# `uv run mkdocs serve` shows the manual as a site. Its menu is the table at the end of README.md.
site_name: belieflab
use_directory_urls: false
hooks: [scripts/site_hooks.py]

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections, toc.follow]
  palette:
    primary: blue grey
extra_css: [site.css]

plugins:
  - search
  - mkdocs-jupyter:
      include: ["*.ipynb"]
      execute: false
      cache: false
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_section_style: list
            # Types are in the signatures, and a pydantic model's parameters are in none.
            docstring_options: { warn_missing_types: false, warn_unknown_params: false }
            extensions: [scripts/site_api.py]
            filters: ["!^_"]
            inherited_members: [__init__]
            line_length: 96
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_labels: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - pymdownx.tasklist
  - toc:
      permalink: true
      toc_depth: 3
      # The same anchors as on GitHub, so that one link serves both.
      slugify: !!python/object/apply:pymdownx.slugs.slugify { kwds: { case: lower } }

validation:
  anchors: warn
  omitted_files: warn
  unrecognized_links: warn
