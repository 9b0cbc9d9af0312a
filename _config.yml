title: "Faithfulness: when an explanation is honest"
author: The faithlab contributors
copyright: "2026"
only_build_toc_files: true
exclude_patterns:
  - ".*"
  - _build
  - build
  - dist
  - docs
  - faithlab
  - "*.egg-info"
  - my-work
  - tests
  - README.md
  - book/live
  # The book shows the executed .ipynb; nbval checks it.
  - "notebooks/*.md"
  - book/limits.md
  # These copies of the prose pages are for JupyterLab.
  - book/api.ipynb
  - book/bibliography.ipynb
  - book/glossary.ipynb
  - book/running.ipynb
  - book/teachers.ipynb

execute:
  execute_notebooks: "off"

parse:
  myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath]

sphinx:
  # Merge into Jupyter Book's theme options instead of replacing them.
  recursive_update: true
  extra_extensions:
    - sphinx.ext.autodoc
    - sphinx.ext.napoleon
    - sphinx-mathjax-offline
  local_extensions:
    book_setup: book/publishing
    explorer_export: book/publishing
    figure_files: book/publishing
    live_cells: book/live
  config:
    # The pages whose cells run in the browser, which has only numpy.
    live_pages:
      - notebooks/opening
      - notebooks/metrics
      - notebooks/laboratory
      - notebooks/table
      - notebooks/explorer
      - notebooks/scholars
      - notebooks/challenge
      - notebooks/build
      - notebooks/erasing-words
      - notebooks/circuits
      - notebooks/chain-of-thought
      - notebooks/margins
      - notebooks/interactions
      - notebooks/retraining
      - notebooks/proofs
    html_static_path: [book/_static]
    html_css_files: [book.css, controls.css]
    html_js_files: [sliders.js, picker.js]
    html_context:
      default_mode: auto
    html_theme_options:
      # Without this the theme shows two search bars and the phone menu does not open.
      navbar_persistent: []
      # On a narrow screen this button floats over the page's controls.
      back_to_top_button: false
    # A browser's own Print leaves the solutions folded.
    togglebutton_open_on_print: false
    myst_heading_anchors: 3
    nb_render_markdown_format: myst
    autodoc_typehints: none
    autodoc_member_order: bysource
    napoleon_use_ivar: true
    napoleon_attr_annotations: false
    default_role: literal
    autodoc_mock_imports: [torch, transformers, captum, huggingface_hub, regex]
