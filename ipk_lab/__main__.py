from ipk_lab.cli import main

raise SystemExit(main())
